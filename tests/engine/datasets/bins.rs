//! Forced bounds, each feature's budget, and which values are missing.

use ferroboost::{Booster, Dataset, Params, PredictParams};
use proptest::prelude::*;

use super::{Csr, full_table};
use crate::common::{MEANS, Table, assert_fails, column, predict, seeded};

fn binned(values: &[f64], params: &str) -> ferroboost::Result<Dataset> {
    Dataset::new(&column(values).into(), &params.parse()?)
}

fn bounds(values: &[f64], params: &str) -> Vec<f64> {
    binned(values, params).unwrap().bin_mapper(0).unwrap().upper_bounds().to_vec()
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn forced_bounds_are_kept_within_the_budget(
        values in prop::collection::vec(prop_oneof![(-3..4).prop_map(f64::from), -9.0..9.0], 1..300),
        forced in prop::collection::btree_set(-24..24i32, 1..12),
        spare in prop_oneof![0..4usize, 0..240usize],
    ) {
        let forced = Vec::from_iter(forced.into_iter().map(|bound| f64::from(bound) / 2.0));
        let (spelled, budget) = (Vec::from_iter(forced.iter().map(f64::to_string)).join("/"), forced.len() + 1 + spare);
        let found = bounds(&values, &format!("forced_bins=0:{spelled} max_bins={budget}"));
        prop_assert!(found.is_sorted_by(|a, b| a < b) && forced.iter().all(|bound| found.contains(bound)));
        let mut distinct = values;
        distinct.sort_by(f64::total_cmp);
        distinct.dedup();
        let is_divided = |&&[low, high]: &&[f64; 2]| forced.iter().any(|bound| (low..high).contains(bound));
        let undivided = distinct.array_windows().filter(|pair| !is_divided(pair)).count();
        prop_assert_eq!(found.len(), budget.min(forced.len() + 1 + undivided));
    }
}

#[test]
fn spare_bins_go_where_the_rows_are_and_splits_use_the_forced_bound() {
    let values = Vec::from_iter((1..=100).map(f64::from));
    assert_eq!(bounds(&values, "forced_bins=0:25.25 max_bins=4"), [25.25, 50.5, 75.5, f64::INFINITY]);
    let model = Table::runs(&[(5, 1.0, 0.0), (5, 90.0, 1.0)]).train(&format!("{MEANS} forced_bins=0:18"), 1);
    assert_eq!(model.forest().trees[0].splits().next().unwrap().rule.greatest_left(), Some(18.0));
}

#[test]
fn each_feature_may_have_its_own_budget() {
    let data = Table::random(1, 2_000, 4, 100).dataset(None, "max_bins=20 feature_max_bins=3:6,0:60 categorical=3");
    assert_eq!(Vec::from_iter((0..4).map(|col| data.bin_mapper(col).unwrap().bin_count())), [61, 21, 21, 7]);
    Booster::new(&data, &"feature_max_bins=0:60,3:6".parse().unwrap()).unwrap();
    assert_fails(Booster::new(&data, &"feature_max_bins=0:60".parse().unwrap()), &["too late", "0:60,3:6"]);
    assert_fails(Booster::new(&data, &"forced_bins=0:1".parse().unwrap()), &["forced_bins=0:1", "too late"]);
}

#[test]
fn bins_that_cannot_be_had_are_refused() {
    let refused = |params: &str, words: &[&str]| assert_fails(binned(&[1.0, 2.0], params), words);
    for malformed in ["forced_bins=0", "forced_bins=0:", "forced_bins=0:1/nan", "forced_bins=0:inf"] {
        refused(malformed, &["column:bound/bound"]);
    }
    refused("forced_bins=0:2/1", &["do not increase"]);
    refused("forced_bins=1:2", &["column 1", "only 1 columns"]);
    refused("forced_bins=0:1,0:2", &["twice"]);
    refused("forced_bins=0:1 categorical=0", &["forced_bins", "categorical"]);
    refused("forced_bins=0:1/2/3 max_bins=3", &["4 bins", "`max_bins` allows 3"]);
    refused("forced_bins=0:1/2/3 feature_max_bins=0:3", &["`feature_max_bins` allows 3"]);
    refused("feature_max_bins=0:1", &["from 2 to 65536"]);
    refused("feature_max_bins=0:4,0:4", &["twice"]);
}

/// A convention's parameter, and what it makes of a value.
type Convention = (&'static str, fn(f64) -> f64);

const CONVENTIONS: [Convention; 3] = [
    ("absent_is_missing=true", |value| value),
    ("missing=zero", |value| if value.abs() < 1e-36 { f64::NAN } else { value }),
    ("missing=none", |value| if value.is_nan() { 0.0 } else { value }),
];

#[test]
fn a_convention_grows_the_trees_of_data_that_was_converted_beforehand() {
    let mut table = full_table(1, 500);
    table.x[(0, 0)] = -1e-40;
    let shape = |data: &Dataset| {
        let model = crate::common::train(data, "min_leaf_rows=3", 3);
        let nodes = model.forest().trees.iter().flat_map(|tree| &tree.nodes);
        Vec::from_iter(nodes.map(|node| (node.value, node.rows, node.split.as_ref().map(|split| split.feature))))
    };
    for (convention, convert) in CONVENTIONS {
        let expected = shape(&Table { x: table.x.mapv(convert), ..table.clone() }.dataset(None, ""));
        for storage in ["storage=dense", "storage=sparse"] {
            let params: Params = format!("{convention} {storage}").parse().unwrap();
            let csr = Csr::of(table.x.view(), if params.storage.absent_is_missing { f64::NAN } else { 0.0 });
            for x in [table.x.view().into(), csr.matrix()] {
                assert!(shape(&table.dataset_of(&x, None, &params)) == expected, "{convention} {storage}");
            }
        }
    }
}

#[test]
fn category_zero_is_never_missing_and_conventions_must_agree() {
    let codes = binned(&[0.0, 0.0, 1.0], "categorical=0 missing=zero").unwrap();
    assert_eq!(codes.bin_mapper(0).unwrap().bin(0.0), 0);
    let table = Table::runs(&[(5, 1.0, 0.0), (5, 2.0, 1.0)]);
    let mut booster = Booster::new(&table.dataset(None, "missing=zero"), &Params::default()).unwrap();
    assert_fails(booster.add_validation(&table.dataset(None, "")), &["not aligned"]);
}

#[test]
fn a_bound_is_in_its_own_bin_even_where_zero_is_missing() {
    for params in ["missing=zero", "missing=zero forced_bins=0:-1e-40/0"] {
        let data = binned(&[-1.0, 0.0, 1.0], params).unwrap();
        let mapper = data.bin_mapper(0).unwrap();
        assert_eq!([-1.0, mapper.upper_bounds()[0], 1.0, 0.0].map(|value| mapper.bin(value)), [0, 0, 1, 2]);
    }
}

#[test]
fn a_model_scores_by_the_convention_that_it_was_trained_under() {
    let table = full_table(2, 500);
    for (convention, convert) in CONVENTIONS {
        let converted = Table { x: table.x.mapv(convert), ..table.clone() };
        let expected = predict(&converted.train("min_leaf_rows=3", 3), &converted.x);
        let model = table.train(&format!("min_leaf_rows=3 {convention}"), 3);
        let csr = Csr::of(table.x.view(), if convention.starts_with("absent") { f64::NAN } else { 0.0 });
        for x in [table.x.view().into(), csr.matrix()] {
            let found = model.predict(&x, &PredictParams::default()).unwrap();
            assert!(found.into_iter().eq(expected.iter().copied()), "{convention}");
        }
    }
}
