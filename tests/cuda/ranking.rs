//! LambdaRank. With so few rows, gradients keep all their bits in a tree's sums, so equal models show equal gradients.

use proptest::prelude::*;

use crate::common::{Table, seeded};
use crate::device::{train_both, train_each};

/// Queries of 1, 2, 3 and more documents.
fn growing_queries() -> impl Iterator<Item = u64> {
    (1..).flat_map(|size| std::iter::repeat_n(7 * size as u64, size))
}

fn table() -> Table {
    Table::random(1, 900, 3, 40).graded().with_queries(growing_queries())
}

#[test]
fn each_objective_and_pair_method_gives_the_processors_model() {
    let methods = [
        "",
        "rank_truncation=0",
        "rank_truncation=3 rank_score_norm=false rank_query_norm=false",
        "rank_pairs=mean",
        "rank_pairs=mean rank_partners=3 sigmoid_slope=1.5 rank_hessian_factor=2",
    ];
    let binary = table().relabelled(|label| f32::from(label > 1.0));
    for (table, objective) in [(table(), "rank_ndcg"), (binary, "rank_map"), (table(), "rank_pairwise")] {
        train_each(&table, &format!("objective={objective} max_leaves=6"), &methods, 3);
    }
}

#[test]
fn the_position_bias_is_learnt_alike() {
    let variations = ["debias=pairwise", "debias=additive debias_l2=0.1", "debias=pairwise rank_pairs=mean"];
    let given = Table { positions: Some((0..900).map(|row| row * 7 % 13).collect()), ..table().with_weights(1.0) };
    for table in [table(), given] {
        train_each(&table, "objective=rank_ndcg max_leaves=5 debias_positions=9", &variations, 3);
    }
}

#[test]
fn scattered_weighted_and_sampled_queries_agree() {
    let table = table().with_queries((0..).map(|row| row * 11 % 40)).with_weights(1.0);
    let variations =
        ["", "subsample=0.5", "subsample=0.4 parallel_trees=2 debias=additive", "subsample=0.5 sampling=rows"];
    train_each(&table, "objective=rank_ndcg max_leaves=5", &variations, 3);
}

#[test]
fn a_query_too_large_for_shared_memory_is_sorted() {
    let table = Table::random(2, 2_700, 2, 200).with_classes().with_queries((0..).map(|row| row / 2_600));
    train_each(&table, "objective=rank_map learning_rate=0.5", &["rank_truncation=5", "rank_pairs=mean"], 3);
}

#[test]
fn scores_too_far_apart_for_ratios_agree() {
    let table = Table { base_scores: Some((0..900).map(|row| f64::from(row * 37 % 101) * 1.5).collect()), ..table() };
    train_both(&table, "objective=rank_ndcg max_leaves=5 debias=pairwise", 2);
}

proptest! {
    #![proptest_config(seeded(20))]

    #[test]
    fn any_small_ranking_gives_the_processors_model(
        (seed, rows, size) in (any::<u64>(), 1..300usize, 1..150u64),
        objective in prop::sample::select(vec!["rank_ndcg", "rank_map", "rank_pairwise"]),
        settings in prop::sample::subsequence(
            vec!["rank_pairs=mean", "debias=pairwise", "sigmoid_slope=0.3", "subsample=0.8"],
            0..=4,
        ),
    ) {
        let table = Table::random(seed, rows, 2, 30).with_classes().with_queries((0..).map(|row| row / size));
        let params = format!("objective={objective} max_leaves=7 min_leaf_rows=2 {}", settings.join(" "));
        train_both(&table.with_weights(1.0), &params, 3);
    }
}
