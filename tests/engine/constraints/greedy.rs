//! Under any mix of settings, a tree is the one that the best split, a leaf at a time, defines.

use proptest::prelude::*;
use proptest::sample::select;

use super::oracle::audit;
use crate::common::{Table, seeded};

/// One of each row. The first is the commonest, as a mix of all the others would leave little to split.
const CHOICES: [&[&str]; 13] = [
    &["max_leaves=12", "growth=depth max_depth=4 max_leaves=11", "max_leaves=30 max_depth=5"],
    &["min_leaf_rows=1", "min_leaf_rows=6 min_leaf_hessian=5"],
    &["", "l2=0", "l1=0.7 l2=3", "min_gain=0.4"],
    &["", "categorical=2 max_one_hot=9"],
    &["", "max_step=0.35"],
    &["", "path_smoothing=7"],
    &["", "increasing=0", "increasing=1 decreasing=0", "increasing=0,3 decreasing=1"],
    &["", "monotone_method=neighbours"],
    &["", "", "monotone_penalty=0.6", "monotone_penalty=2.3"],
    &[
        "",
        "",
        "",
        "interactions=0+1,1+3",
        "interactions=0+2 ungrouped_features=together",
        "interactions=1+3+0,3 ungrouped_features=unused",
    ],
    &["", "", "feature_factors=0.3,1,4,0.8", "split_cost=0.005"],
    &["", "", "feature_costs=3,1,0,2"],
    &["", "", "feature_row_costs=0.03,0.02,0.01,0"],
];

proptest! {
    #![proptest_config(seeded(160))]

    #[test]
    fn every_decision_is_the_best(seed in 0..1_000u64, weighted: bool, settings in CHOICES.map(select).to_vec()) {
        let table = Table::random(seed, 160, 4, 5);
        let table = if weighted { table.with_weights(0.5) } else { table };
        let is_monotone = settings.iter().any(|setting| setting.contains("increasing"));
        let heeded = Vec::from_iter(settings.into_iter().filter(|it| is_monotone || !it.starts_with("monotone")));
        let params = format!("learning_rate=0.5 {}", heeded.join(" "));
        audit(&table.train(&params, 3), &table, &params);
    }
}

const MIXES: [&str; 5] = [
    "colsample_tree=0.9 colsample_level=0.8 colsample_node=0.5 extra_trees=true categorical=2",
    "increasing=0,1 decreasing=4 max_step=0.8 path_smoothing=5 monotone_penalty=0.5 interactions=0+1+4+69,2+3",
    "increasing=0,1 decreasing=69 monotone_method=neighbours colsample_node=0.7",
    "growth=depth max_depth=8 forced_splits=3:9,L1:20,LL0:4,LLR5:30 split_cost=0.0001",
    "max_step=0.5 extra_trees=true l1=0.5",
];

#[test]
fn threads_pages_and_instruction_sets_change_nothing() {
    let table = Table::random(1, 6_000, 70, 60).with_weights(0.5);
    let list = |key: &str, number: &str| format!("{key}={}", [number, "0"].repeat(35).join(","));
    let costs = ["feature_costs", "feature_weights"].map(|key| list(key, "2")).join(" ");
    let costs = format!("{costs} colsample_node=0.8 subsample=0.7 {}", list("feature_row_costs", "0.001"));
    for params in MIXES.into_iter().chain([&costs[..]]) {
        let bytes = |how: &str| table.train(&format!("{params} max_leaves=24 {how}"), 3).to_bytes();
        let expected = bytes("threads=1 simd=portable");
        for how in ["threads=2 simd=avx2", "threads=5 simd=avx512 page_rows=1777"] {
            assert!(bytes(how) == expected, "{params} {how}");
        }
    }
}

/// The limit on leaves decides which are expanded ahead of their turn, and so how they are numbered.
#[test]
fn a_smaller_tree_is_the_start_of_a_larger_one() {
    let table = Table::random(2, 1_500, 70, 60);
    for params in MIXES {
        let data = table.dataset(None, params);
        let tree = |leaves: usize| {
            crate::common::train(&data, &format!("{params} min_leaf_rows=3 max_leaves={leaves}"), 1).forest().trees[0]
                .clone()
        };
        let large = tree(60);
        for leaves in 5..24 {
            let small = tree(leaves);
            assert_eq!(small.nodes.len(), 2 * leaves - 1, "{params}");
            let agree = |(a, b): (&ferroboost::Node, &ferroboost::Node)| {
                a.value == b.value && (a.split.is_none() || a.split == b.split)
            };
            assert!(small.nodes.iter().zip(&large.nodes).all(agree), "{params} with {leaves} leaves");
        }
    }
}

#[test]
fn sparse_and_bundled_storage_change_nothing() {
    let mut table = Table::random(3, 1_200, 70, 60);
    for ((row, col), value) in table.x.indexed_iter_mut() {
        // Runs of seven columns that are never non-zero together.
        *value = if col < 6 || (row / (1 + col / 7) + col) % 7 == 0 { *value } else { 0.0 };
    }
    let costs = format!("feature_costs={0} feature_factors={0} increasing=8,9", ["0.5", "2"].repeat(35).join(","));
    for params in MIXES.into_iter().chain([&costs[..], "forced_splits=40:9,L41:0 colsample_tree=0.3"]) {
        let bytes = |how: &str| table.train(&format!("{params} min_leaf_rows=4 {how}"), 3).to_bytes();
        let expected = bytes("storage=dense bundle=false");
        assert!(bytes("storage=sparse") == expected && bytes("storage=dense bundle=true") == expected, "{params}");
    }
}
