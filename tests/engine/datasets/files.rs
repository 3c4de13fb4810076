//! Stored datasets: the round trip, the committed file, and damage.

use ferroboost::{Booster, Dataset, Matrix, Params};
use proptest::prelude::*;

use super::{Csr, STORAGES, bytes, full_table, storage};
use crate::common::{assert_fails, seeded, train};

const FIXTURE: &str = "tests/fixtures/dataset-v1.ferro";

/// It has every section of the format, and columns in both encodings.
fn fixture() -> Dataset {
    let (table, params) = (full_table(1, 24), "categorical=3 max_bins=4 forced_bins=0:7 keep_values=true");
    let mut data = table.dataset_of(&Csr::of(table.x.view(), 0.0).matrix(), None, &params.parse().unwrap());
    data.set_feature_names(&Vec::from_iter(('α'..='θ').map(String::from))).unwrap();
    data.set_category_names(3, &["none", "one"]).unwrap();
    data
}

fn read(bytes: &[u8]) -> ferroboost::Result<Dataset> {
    Dataset::from_bytes(bytes, &Params::default())
}

fn sealed(mut body: Vec<u8>) -> Vec<u8> {
    let length = body.len() as u64 + 4;
    body[12..20].copy_from_slice(&length.to_le_bytes());
    body.extend(crc32fast::hash(&body).to_le_bytes());
    body
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn a_loaded_dataset_trains_the_same_model_however_it_is_held(
        (seed, rows) in (any::<u64>(), prop_oneof![4 => 1..400usize, 1 => 4_090..9_000usize]),
        (saved_as, loaded_as, kept) in (storage(), storage(), any::<bool>()),
    ) {
        let (table, binning) = (full_table(seed, rows), format!("categorical=3 max_bins=20 keep_values={kept}"));
        let data = table.dataset(None, &format!("{binning} {saved_as}"));
        prop_assert!(bytes(&data) == bytes(&table.dataset(None, &binning)));
        let loaded = Dataset::from_bytes(&bytes(&data), &loaded_as.parse().unwrap()).unwrap();
        prop_assert!(bytes(&loaded) == bytes(&data));
        let settings = "min_leaf_rows=2 subsample=0.7";
        prop_assert!(train(&loaded, settings, 2).to_bytes() == train(&data, settings, 2).to_bytes());
    }
}

#[test]
fn the_committed_file_is_written_and_read() {
    crate::generated_files::check(FIXTURE, &bytes(&fixture()));
    let loaded = Dataset::load(FIXTURE, &Params::default()).unwrap();
    assert_eq!((loaded.rows(), loaded.feature_names()[1].as_str()), (24, "β"));
    assert_eq!(loaded.labels(), full_table(1, 24).labels);
    assert_eq!(loaded.fingerprint().unwrap(), 11_605_733_373_715_915_029);
}

#[test]
fn a_file_is_replaced_whole_and_its_faults_name_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("train.bins");
    assert_fails(Dataset::load(&path, &Params::default()), &["train.bins"]);
    std::fs::write(&path, "label,x\n").unwrap();
    assert_fails(Dataset::load(&path, &Params::default()), &["train.bins", "not a ferroboost dataset"]);
    fixture().save(&path).unwrap();
    assert!(std::fs::read(&path).unwrap() == bytes(&fixture()));
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
    assert!(Dataset::load(folder.path(), &Params::default()).is_err());
}

#[test]
fn a_loaded_dataset_remembers_how_it_was_binned() {
    let stored = bytes(&full_table(2, 50).dataset(None, "max_bins=9 missing=zero"));
    let with = |params: &str| Dataset::from_bytes(&stored, &params.parse().unwrap());
    assert_fails(with("max_bins=8"), &["max_bins=8", "max_bins=9"]);
    assert_fails(with("keep_values=true"), &["keep_values", "without its values"]);
    assert_fails(Booster::new(&with("max_bins=9").unwrap(), &"missing=none".parse().unwrap()), &["missing=zero"]);
}

#[test]
fn cut_altered_and_newer_files_are_refused() {
    let whole = bytes(&fixture());
    for at in 0..whole.len() {
        assert_fails(read(&whole[..at]), &["cut short"]);
        let mut altered = whole.clone();
        altered[at] ^= 0x10;
        assert_fails(read(&altered), &[if at < 20 { "dataset" } else { "checksum" }]);
    }
    assert_fails(read(&[&whole[..], &[0]].concat()), &["followed by other data"]);
    assert_fails(read(&sealed([&whole[..whole.len() - 4], &[1]].concat())), &["unused"]);
    assert_fails(read(&sealed(whole[..whole.len() - 9].to_vec())), &["malformed"]);
    assert_fails(read(&[&whole[..8], &[2], &whole[9..]].concat()), &["version 2"]);
}

#[test]
fn any_byte_may_be_wrong_under_a_right_checksum() {
    let (whole, mut trained) = (bytes(&fixture()), 0);
    let params = STORAGES.map(|storage| format!("min_leaf_rows=1 max_leaves=4 {storage}").parse::<Params>().unwrap());
    for at in 20..whole.len() - 4 {
        for (wrong, params) in [0, 0xff, whole[at] ^ 1, whole[at] ^ 4].into_iter().zip(params.iter().cycle().skip(at)) {
            let mut altered = whole[..whole.len() - 4].to_vec();
            if std::mem::replace(&mut altered[at], wrong) == wrong {
                continue;
            }
            match Dataset::from_bytes(&sealed(altered), params) {
                Ok(data) => trained += usize::from(Booster::new(&data, params).and_then(|mut it| it.train(1)).is_ok()),
                Err(error) => assert!(matches!(error, ferroboost::Error::Format(_)), "byte {at}: {error}"),
            }
        }
    }
    assert!(trained > whole.len() / 2, "{trained}");
}

#[test]
fn a_small_file_cannot_claim_many_rows() {
    let one_row = bytes(&fixture().to_reference().unwrap());
    // The outline starts with its length, and then the rows.
    let outline = u64::from_le_bytes(one_row[20..28].try_into().unwrap()) + 4;
    let parts = [&one_row[..20], &outline.to_le_bytes(), &[0x80, 0x80, 0x80, 0x80, 1], &one_row[29..one_row.len() - 4]];
    assert_fails(read(&sealed(parts.concat())), &["too short for 268435456 rows"]);

    let blank = Dataset::new(&ndarray::Array2::<u8>::zeros((50_000, 1)).into(), &Params::default()).unwrap();
    assert_eq!(read(&bytes(&blank)).unwrap().rows(), 50_000);
}

/// A byte for each bin would be 2.5 GB.
#[test]
fn size_follows_the_entries() {
    const SIDE: usize = 50_000;
    let (offsets, values) = (Vec::from_iter(0..=SIDE as i64), vec![1f32; SIDE]);
    let x = Matrix::csr(SIDE, &offsets, &offsets[..SIDE], &values).unwrap();
    let stored = bytes(&Dataset::new(&x, &Params::default()).unwrap());
    assert!(stored.len() < 60 * SIDE, "{}", stored.len());
    assert!(bytes(&read(&stored).unwrap().subset(&Vec::from_iter(0..SIDE)).unwrap()) == stored);
}
