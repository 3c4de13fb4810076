//! Checkpoints, continuing, rolling back and stopping.

mod checkpoints;
mod continuing;
mod cross_validation;
mod refit;
mod stopping;

use crate::boosting::{clicks, three_classes};
use crate::common::Table;

/// A training set, a validation set and parameters for each way to boost, and whether a model holds all its state.
fn modes() -> Vec<(Table, Table, &'static str, bool)> {
    let plain = |seed| Table::random(seed, 300, 4, 20);
    let with = |make: &dyn Fn(u64) -> Table, params, is_in_model| (make(1), make(2), params, is_in_model);
    vec![
        with(&plain, "subsample=0.5 categorical=2", true),
        with(&|seed| clicks(seed, 200), "objective=rank_ndcg debias=pairwise subsample=0.5 min_leaf_rows=5", true),
        with(&|seed| clicks(seed, 200), "objective=rank_pairwise debias=additive rank_pairs=mean", true),
        with(&|seed| three_classes(seed, 300), "objective=softmax sampling=goss sample_after=3 min_leaf_rows=5", true),
        with(
            &|seed| plain(seed).with_weights(1.0),
            "parallel_trees=2 subsample=0.6 sample_every=3 rate_schedule=cosine",
            true,
        ),
        with(&|seed| Table { base_scores: Some(vec![0.3; 300]), ..plain(seed) }, "", true),
        with(&plain, "average_rounds=true subsample=0.5", true),
        with(&plain, "colsample_node=0.6 extra_trees=true feature_row_costs=0.01,0,0.02,0 missing=zero", true),
        with(&plain, "objective=quantile levels=0.1,0.9 sampling=gradient subsample=0.6", true),
        with(&plain, "linear_leaves=true keep_values=true", true),
        with(&plain, "booster=linear keep_values=true", true),
        with(&plain, "booster=linear keep_values=true coordinates=shuffle", false),
        with(&|seed| three_classes(seed, 300), "objective=softmax dropout=0.3 dropout_weighted=true", false),
        with(&plain, "early_stopping=3 learning_rate=0.5 min_leaf_rows=2 training_metrics=true dropout=0.1", false),
    ]
}
