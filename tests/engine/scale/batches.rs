//! A dataset from a source that is read several times.

use ferroboost::collective::Group;
use ferroboost::{Batch, Batches, Dataset, DatasetBuilder, Matrix, Params, Result};
use ndarray::Axis;

use super::{Stream, folder, on_disk};
use crate::common::{Table, assert_fails, train};

/// Shows one table on its first pass, and another from then on.
struct Fickle<'a>([Stream<'a>; 2]);

impl Batches for Fickle<'_> {
    fn pass(&mut self, visit: &mut dyn FnMut(Batch<'_>) -> Result<()>) -> Result<()> {
        self.0[usize::from(self.0[0].passes > 0)].pass(visit)
    }
}

#[test]
fn other_data_on_a_later_pass_is_refused() {
    let table = Table::random(1, 1_000, 4, 30);
    let (mut value, mut label) = (table.clone(), table.clone());
    (value.x[(777, 2)], label.labels[3]) = (0.5, 9.0);
    let mut swapped = Vec::from_iter(0..1_000);
    swapped.swap(10, 11);
    let cases = [
        (value, "other values"),
        (label, "other values"),
        (table.select(&swapped), "other values"),
        (table.select(&Vec::from_iter(0..999)), "999 rows"),
        (table.select(&Vec::from_iter((0..1_001).map(|row| row % 1_000))), "more rows"),
        (Table::random(1, 1_000, 5, 30), "5 columns"),
    ];
    for (later, cause) in cases {
        let streams = [&table, &later].map(|table| Stream { table, rows: 0..table.x.nrows(), passes: 0 });
        assert_fails(Dataset::from_batches(&mut Fickle(streams), None, &Group::alone(), &Params::default()), &[cause]);
    }
}

#[test]
fn scattered_queries_and_an_empty_source_are_refused() {
    let table = Table::random(2, 900, 2, 9).with_queries((0..).map(|row| row / 10 % 80));
    assert_fails(table.shard(&Group::alone(), None, ""), &["query 0 is scattered", "row 800"]);
    let mut empty = Stream { table: &table, rows: 0..0, passes: 0 };
    assert_fails(Dataset::from_batches(&mut empty, None, &Group::alone(), &Params::default()), &["no rows"]);
}

#[test]
fn a_reader_that_skips_to_the_sampled_rows_gets_the_same_dataset() {
    let (table, folder) = (Table::random(3, 30_000, 3, 5_000), folder());
    let params: Params = format!("bin_sample_rows=9000 {}", on_disk(&folder)).parse().unwrap();
    let mut builder = DatasetBuilder::new(30_000, 3, &params).unwrap();
    for rows in builder.sampled_rows().to_vec().chunks(4_000) {
        builder.sample_chosen(&Matrix::from(table.x.select(Axis(0), rows))).unwrap();
    }
    builder.push(&table.x.view().into()).unwrap();
    let mut data = builder.finish().unwrap();
    data.set_labels(&table.labels).unwrap();
    assert!(data.to_bytes().unwrap() == table.dataset(None, "bin_sample_rows=9000").to_bytes().unwrap());
}

#[test]
fn a_dataset_on_disk_is_saved_loaded_and_subset_like_any_other() {
    let (table, folder) = (Table::random(4, 2_000, 7, 700), folder());
    let disk = format!("max_bins=500 page_rows=300 {}", on_disk(&folder));
    let (filed, held) = (table.dataset(None, &disk), table.dataset(None, "max_bins=500"));
    let loaded = Dataset::from_bytes(&held.to_bytes().unwrap(), &disk.parse().unwrap()).unwrap();
    assert!(filed.is_on_disk() && loaded.is_on_disk() && !held.is_on_disk());
    assert_eq!(filed.pages().len(), 7);
    assert!(train(&loaded, "", 2).to_bytes() == train(&held, "", 2).to_bytes());
    let part = |data: &Dataset| data.subset(&[1_999, 5, 300, 5]).unwrap().to_bytes().unwrap();
    assert!(part(&filed) == part(&held));
}
