//! What can happen to a cache file.
#![cfg(target_os = "linux")]

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

use ferroboost::collective::Group;

use super::{folder, in_a_group, on_disk};
use crate::common::{Table, assert_fails};

/// The files that this process has open in `folder`, though they have no name there.
fn open_files(folder: &Path) -> Vec<File> {
    let links = std::fs::read_dir("/proc/self/fd").unwrap().map(|entry| entry.unwrap().path());
    let ours = links.filter(|link| std::fs::read_link(link).is_ok_and(|target| target.starts_with(folder)));
    ours.map(|link| File::options().read(true).write(true).open(link).unwrap()).collect()
}

#[test]
fn nothing_is_left_and_nothing_can_be_deleted() {
    let (table, folder) = (Table::random(1, 3_000, 4, 50), folder());
    let mut booster = table.booster(&Group::alone(), &on_disk(&folder)).unwrap();
    assert_eq!(open_files(folder.path()).len(), 1);
    std::fs::remove_dir(folder.path()).unwrap();
    booster.train(3).unwrap();
    assert!(booster.model().to_bytes() == table.train("", 3).to_bytes());
    drop(booster);
    assert_eq!(open_files(folder.path()).len(), 0);
    assert_fails(table.booster(&Group::alone(), &on_disk(&folder)), &["with a space", "cache_dir", "No such file"]);
}

#[test]
fn a_damaged_page_is_an_error_after_which_training_can_go_on() {
    let table = Table::random(2, 3_000, 4, 50);
    for params in ["subsample=0.5", "storage=sparse"] {
        let folder = folder();
        let mut booster =
            table.booster(&Group::alone(), &format!("{params} page_rows=700 {}", on_disk(&folder))).unwrap();
        let file = open_files(folder.path()).remove(0);
        let mut bytes = vec![0; file.metadata().unwrap().len() as usize];
        file.read_exact_at(&mut bytes, 0).unwrap();
        for at in [0, bytes.len() / 3, bytes.len() - 9] {
            booster.train(1).unwrap();
            file.write_all_at(&[bytes[at] ^ 4], at as u64).unwrap();
            assert_fails(booster.train(1), &["a page is damaged", "cache_dir"]);
            file.set_len(at as u64).unwrap();
            assert_fails(booster.train(1), &["a page is damaged"]);
            file.write_all_at(&bytes, 0).unwrap();
        }
        booster.train(2).unwrap();
        assert!(booster.model().to_bytes() == table.train(params, 5).to_bytes());
    }
}

#[test]
fn one_workers_damaged_page_is_an_error_on_all() {
    let table = Table::random(3, 3_000, 4, 50);
    for outcome in in_a_group(3, |group| {
        let folder = folder();
        let mut booster = table.booster(group, &on_disk(&folder))?;
        booster.train(1)?;
        open_files(folder.path()).iter().filter(|_| group.rank() == 1).for_each(|file| file.set_len(9).unwrap());
        booster.train(1)
    }) {
        assert_fails(outcome, &["a page is damaged"]);
    }
}
