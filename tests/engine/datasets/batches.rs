//! Batches give the dataset that the whole matrix does.

use ferroboost::{Dataset, DatasetBuilder, Matrix, Params};
use ndarray::{Array2, array, s};
use proptest::prelude::*;

use super::{Csr, bytes, full_table, storage};
use crate::common::{assert_fails, rng, seeded, train};

/// Shows `take` all of `x` in batches of random sizes, some empty, each dense or lacking its `absent` entries.
fn feed(x: &Array2<f64>, seed: u64, absent: Option<f64>, mut take: impl FnMut(&Matrix)) {
    let (mut rng, mut start) = (rng(seed), 0);
    while start < x.nrows() {
        let end = x.nrows().min(start + rng.random_range(0..120));
        let batch = x.slice(s![std::mem::replace(&mut start, end)..end, ..]);
        match absent.filter(|_| rng.random_bool(0.5)) {
            Some(absent) => take(&Csr::of(batch, absent).matrix()),
            None => take(&batch.into()),
        }
    }
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn batches_of_any_size_and_layout_equal_the_whole(
        (seed, rows, storage) in (any::<u64>(), 1..600usize, storage()),
        binning in prop::sample::select(vec![
            "",
            "bin_sample_rows=50 seed=3 max_bins=9",
            "categorical=0,4 min_bin_rows=3 absent_is_missing=true",
            "missing=zero forced_bins=0:2.2 bin_sample_rows=99",
            "missing=none absent_is_missing=true",
        ]),
    ) {
        let (table, params) = (full_table(seed, rows), format!("{binning} {storage}").parse::<Params>().unwrap());
        let absent = Some(if params.storage.absent_is_missing { f64::NAN } else { 0.0 });
        let mut builder = DatasetBuilder::new(rows, 8, &params).unwrap();
        feed(&table.x, seed, absent, |batch| builder.sample(batch).unwrap());
        feed(&table.x, !seed, absent, |batch| builder.push(batch).unwrap());
        let mut pair = [builder.finish().unwrap(), Dataset::new(&table.x.view().into(), &params).unwrap()];
        prop_assert!(bytes(&pair[0]) == bytes(&pair[1]));
        pair.iter_mut().for_each(|data| data.set_labels(&table.labels).unwrap());
        let [built, whole] = pair.map(|data| train(&data, "min_leaf_rows=3", 2).to_bytes());
        prop_assert!(built == whole);
    }
}

#[test]
fn a_saved_reference_bins_batches_and_their_values_are_kept() {
    let (data, x) = (full_table(1, 300).dataset(None, "max_bins=7"), full_table(2, 500).x);
    let params: Params = "keep_values=true".parse().unwrap();
    let reference = Dataset::from_bytes(&bytes(&data.to_reference().unwrap()), &Params::default()).unwrap();
    let mut builder = DatasetBuilder::with_reference(500, &reference, &params).unwrap();
    feed(&x, 1, None, |batch| builder.push(batch).unwrap());
    assert!(
        bytes(&builder.finish().unwrap()) == bytes(&Dataset::with_reference(&x.view().into(), &data, &params).unwrap())
    );

    // No entry is absent, so the mixture is the sparse matrix that has them all.
    let (full, mut builder) = (Csr::of(x.view(), 1e9), DatasetBuilder::with_reference(500, &data, &params).unwrap());
    builder.push(&x.slice(s![..9, ..]).into()).unwrap();
    feed(&x.slice(s![9.., ..]).to_owned(), 1, Some(1e9), |batch| builder.push(batch).unwrap());
    assert!(
        bytes(&builder.finish().unwrap()) == bytes(&Dataset::with_reference(&full.matrix(), &data, &params).unwrap())
    );
}

#[test]
fn a_refused_call_leaves_the_builder_as_it_was() {
    for storage in ["storage=dense", "storage=sparse page_rows=3"] {
        let x = array![[1.0, 5.0], [2.0, 0.0], [0.0, 6.0], [1.0, 0.0]];
        let params = format!("categorical=0 keep_values=true {storage}").parse().unwrap();
        let (first, second) = (x.slice(s![..2, ..]).into(), x.slice(s![2.., ..]).into());
        let mut builder = DatasetBuilder::new(4, 2, &params).unwrap();
        builder.sample(&first).unwrap();
        assert_fails(builder.sample(&array![[1.0]].into()), &["1 columns", "has 2"]);
        assert_fails(builder.sample(&x.view().into()), &["4 rows after 2"]);
        assert_fails(builder.push(&first), &["only 2 of the 4 rows have been sampled"]);
        builder.sample(&second).unwrap();
        assert_fails(builder.finish(), &["only 0 of the 4 rows have been pushed"]);
        builder.push(&first).unwrap();
        assert_fails(builder.sample(&second), &["already chosen"]);
        assert_fails(builder.push(&array![[2.0, 5.0], [0.5, 5.0]].into()), &["row 3 of column 0"]);
        assert_fails(builder.push(&x.view().into()), &["4 rows after 2"]);
        assert_fails(builder.finish(), &["only 2 of the 4"]);
        builder.push(&second).unwrap();
        assert!(bytes(&builder.finish().unwrap()) == bytes(&Dataset::new(&x.view().into(), &params).unwrap()));
        assert_fails(builder.finish(), &["already given"]);
        assert_fails(builder.push(&first), &["already given"]);
    }
    assert_fails(DatasetBuilder::new(0, 2, &Params::default()), &["no rows"]);
    assert_fails(DatasetBuilder::new(5, 2, &"categorical=2".parse().unwrap()), &["column 2"]);
}
