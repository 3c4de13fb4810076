//! Parameters are strict.

use ferroboost::{Booster, Params};

use crate::common::{Table, assert_fails};

#[test]
fn each_mistake_is_named() {
    let cases: [(&str, &[&str]); 11] = [
        ("learning_rat=0.5", &["`learning_rat`", "`learning_rate`"]),
        ("Max_Leaves=3", &["`max_leaves`"]),
        ("learning_rate", &["key=value"]),
        ("learning_rate=0", &["learning_rate=0", "above 0"]),
        ("learning_rate=0,5", &["learning_rate=0,5", "a number"]),
        ("l2=nan", &["l2=NaN"]),
        ("l2=inf", &["l2=inf"]),
        ("max_bins=65537", &["from 2 to 65536"]),
        ("max_leaves=-1", &["whole number"]),
        ("device=tpu", &["device=tpu is not supported"]),
        ("seed=1 seed=2", &["`seed` is given twice"]),
    ];
    cases.into_iter().for_each(|(text, words)| assert_fails(text.parse::<Params>(), words));
}

#[test]
fn every_stated_default_parses_to_the_default() {
    let text: String = Params::reference().iter().map(|info| format!(" {}={}\n", info.name, info.default)).collect();
    assert_eq!(text.parse::<Params>().unwrap(), Params::default());
}

#[test]
fn fields_are_checked_like_text() {
    let mut params = Params::default();
    params.subsample = 1.5;
    assert_fails(Booster::new(&Table::random(1, 9, 1, 3).dataset(None, ""), &params), &["subsample=1.5"]);
}

#[test]
fn binning_parameters_that_come_too_late_are_refused() {
    let data = Table::random(1, 50, 3, 9).dataset(None, "max_bins=16 categorical=2,0");
    let booster = |params: &str| Booster::new(&data, &params.parse().unwrap());
    assert!(booster("").is_ok() && booster("max_bins=16 categorical=0,2").is_ok());
    assert_fails(booster("max_bins=32"), &["max_bins=32", "max_bins=16"]);
    assert_fails(booster("categorical=1"), &["categorical=1", "categorical=0,2"]);
}

#[test]
fn the_default_size_of_a_tree_follows_the_growth() {
    let table = Table::random(1, 20_000, 4, 50);
    let leaves = |params| table.train(params, 1).forest().trees[0].nodes.len().div_ceil(2);
    assert_eq!(leaves(""), 31);
    assert_eq!(leaves("growth=depth l2=0 min_leaf_rows=1"), 64);
}
