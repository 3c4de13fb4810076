//! A booster that feeds a loss trains as it does outside a graph.

use super::*;
use crate::common::Table;
use crate::objectives::{OBJECTIVES, table};

#[track_caller]
fn assert_same_trees(table: &Table, of_loss: &str, of_booster: &str) {
    let model = table.train(&format!("objective={of_loss} {of_booster}"), 4);
    let (forest, rows) = (model.forest(), table.x.nrows());
    let start = Vec::from_iter(forest.starting_scores.iter().map(f64::to_string)).join(",");
    let trees = booster(&format!("outputs={} starting_score={start} {of_booster}", forest.outputs()));
    let (y, loss) = (Module::input(), loss(&format!("objective={of_loss}")));
    table.weights.iter().for_each(|weights| loss.set_weights(weights).unwrap());
    table.query_ids.iter().for_each(|ids| loss.set_query_ids(ids).unwrap());
    let labels = Array2::from_shape_vec((rows, table.labels.len() / rows), table.labels.clone()).unwrap();
    let graph = graph_of(&[(&trees, &loss), (&y, &loss)], &[&trees, &y], &trees);
    trainer(&graph, &[table.x.clone().into(), labels.into()], "").train(4).unwrap();
    assert!(forest.trees.iter().any(|tree| tree.nodes.len() > 1), "{of_loss} {of_booster}");
    assert!(trees.model().unwrap().forest().trees == forest.trees, "{of_loss} {of_booster}");
}

#[test]
fn for_each_objective() {
    let plain: [(_, crate::objectives::Labels); 2] =
        [("squared_error", |it| vec![it]), ("logistic", |it| vec![f32::from(it > 0.0)])];
    for (objective, labels) in OBJECTIVES.into_iter().chain(plain) {
        let weighted = table(300, labels);
        assert_same_trees(&weighted, objective, "learning_rate=0.7 min_leaf_rows=3");
        assert_same_trees(&Table { weights: None, ..weighted }, objective, "");
    }
}

#[test]
fn for_each_ranker() {
    let table = Table::random(2, 400, 3, 12).with_classes().with_queries((0..).map(|row| row % 50));
    let others = ["rank_ndcg debias=pairwise", "rank_ndcg debias=additive", "rank_ndcg rank_pairs=mean"];
    for objective in ["rank_ndcg", "rank_map", "rank_pairwise", "rank_xendcg"].into_iter().chain(others) {
        assert_same_trees(&table, objective, "");
        assert_same_trees(&table.clone().with_weights(0.5), objective, "subsample=0.7 seed=4 learning_rate=0.4");
    }
}

#[test]
fn under_each_way_to_grow_trees() {
    let (many, classes) = (Table::random(3, 6000, 4, 40).with_weights(3.0), table(500, OBJECTIVES[0].1));
    let ways = [
        "subsample=0.5 seed=9",
        "sampling=goss sample_after=0",
        "sampling=gradient subsample=0.4",
        "growth=depth categorical=0",
        "parallel_trees=2 subsample=0.6",
        "increasing=0 max_step=0.3",
        "linear_leaves=true keep_values=true",
        "learning_rates=0.5,0.2",
    ];
    for way in ways {
        assert_same_trees(&many, "squared_error", way);
        assert_same_trees(&classes, "softmax", way);
    }
    assert_same_trees(&many, "absolute_error", "increasing=0");
    assert_same_trees(&classes, "softmax", "vector_leaves=true");
    assert_same_trees(&classes, "softmax", "class_subsample=0.5,1,0.7,1");
}
