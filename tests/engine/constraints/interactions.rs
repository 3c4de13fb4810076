//! Every path reads features of one group.

use std::collections::BTreeSet;

use proptest::collection::{btree_set, vec};
use proptest::prelude::*;
use proptest::sample::select;

use super::paths;
use crate::common::{Table, seeded};

fn paths_under(params: &str, seed: u64) -> BTreeSet<BTreeSet<usize>> {
    let model = Table::random(seed, 300, 6, 9).train(&format!("min_leaf_rows=2 learning_rate=0.5 {params}"), 12);
    model.forest().trees.iter().flat_map(paths).collect()
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn every_path_lies_in_one_group(
        seed in 0..1_000u64,
        groups in vec(btree_set(0..6usize, 1..4), 1..4),
        other in select(&["", "colsample_node=0.4", "extra_trees=true categorical=2", "growth=depth"][..]),
    ) {
        let spell = |group: &BTreeSet<usize>| Vec::from_iter(group.iter().map(usize::to_string)).join("+");
        let text = Vec::from_iter(groups.iter().map(spell)).join(",");
        for path in paths_under(&format!("interactions={text} {other}"), seed) {
            prop_assert!(path.len() <= 1 || groups.iter().any(|group| path.is_subset(group)), "{path:?}");
        }
    }
}

#[test]
fn features_in_no_group_follow_the_chosen_convention() {
    let most_ungrouped_on_a_path = |convention: &str| {
        let paths = paths_under(&format!("interactions=2+3+4 ungrouped_features={convention}"), 1);
        paths.iter().map(|path| path.intersection(&[0, 1, 5].into()).count()).max()
    };
    assert_eq!(["unused", "alone", "together"].map(most_ungrouped_on_a_path), [Some(0), Some(1), Some(3)]);
}

#[test]
fn a_node_draws_only_among_the_features_that_it_may_use() {
    let params = "interactions=0 colsample_node=0.01 max_leaves=6 min_leaf_rows=1 l2=0";
    let model = Table::random(1, 500, 40, 50).train(params, 10);
    assert!(model.forest().trees.iter().all(|tree| tree.splits().count() == 5));
}
