//! Whole rounds of the pointwise objectives.

use ndarray::Array2;
use proptest::prelude::*;

use crate::common::{Table, seeded};
use crate::device::{train_both, train_each};

fn table() -> Table {
    Table::random(1, 1_200, 4, 60)
}

#[test]
fn each_objective_gives_the_processors_model() {
    let counts = table().relabelled(|label| (2.0 * label).exp().floor());
    for (table, params, variations) in [
        (table(), "objective=squared_error", &["", "f32_leaves=true", "label_transform=sqrt", "starting_score=3"][..]),
        (table().with_classes(), "objective=logistic", &["", "sigmoid_slope=1.7", "class_weights=1,3"]),
        (table().graded(), "objective=softmax", &["", "hessian_factor=2", "class_weights=1,2,3,4"]),
        (counts.clone(), "objective=poisson", &["", "hessian_factor=2"]),
        (counts.relabelled(|label| label + 0.5), "", &["objective=tweedie", "objective=gamma"]),
    ] {
        let params = format!("{params} max_leaves=6 learning_rate=0.5");
        train_each(&table, &params, variations, 3);
        train_both(&table.with_weights(2.0), &format!("{params} {}", variations[0]), 3);
    }
}

#[test]
fn many_blocks_and_tiles_add_up() {
    let table = Table::random(2, 21_000, 19, 1_000).with_classes();
    train_each(&table, "objective=logistic", &["max_leaves=12", "growth=depth max_depth=3 subsample=0.7"], 2);
    // Sums that overflow a word in shared memory, and terms that are wider than one.
    let few_bins = Table::random(3, 70_000, 2, 3);
    train_both(&few_bins, "max_leaves=4", 1);
    train_both(&few_bins.with_weights(5.0), "max_leaves=4", 1);
}

#[test]
fn the_limits_on_trees_hold() {
    let variations = [
        "",
        "growth=depth max_depth=4",
        "growth=depth max_leaves=11",
        "l1=3 l2=0",
        "min_gain=6",
        "prune_gain=7",
        "min_leaf_rows=150",
        "min_leaf_hessian=90",
        "unseen_values=left",
        "unseen_values=like_missing",
        "max_bins=7",
        "max_leaves=200 min_leaf_rows=1",
    ];
    train_each(&table(), "", &variations, 2);
    let uneven = table().with_classes().with_weights(1.0);
    train_each(&uneven, "objective=logistic min_leaf_rows=45", &["", "leaf_rows=by_hessian"], 3);
}

#[test]
fn rules_steer_the_search_alike() {
    let variations = [
        "",
        "colsample_tree=0.5",
        "colsample_level=0.5",
        "colsample_node=0.5",
        "colsample_node=0.5 feature_weights=1,0,5,2",
        "interactions=0+2,1+3",
        "max_step=0.4",
        "max_step=0.4 l1=2",
        "path_smoothing=30",
        "path_smoothing=30 max_step=0.4",
        "increasing=0 decreasing=1",
        "increasing=0 decreasing=1 monotone_method=neighbours",
    ];
    train_each(&table(), "max_leaves=14", &variations, 2);
    train_both(&Table::random(4, 300, 70, 9), "max_leaves=5 colsample_tree=0.05 colsample_node=0.7", 3);
    train_both(&Table::random(4, 300, 70, 9), "max_leaves=5 colsample_node=0.5", 2);
}

#[test]
fn categories_split_alike() {
    let variations = [
        "",
        "max_one_hot=300",
        "max_split_categories=2",
        "category_penalty=0 category_smoothing=0",
        "unseen_values=left",
        "max_step=0.5",
        "category_search=grouped category_group_rows=30",
        "category_search=grouped category_group_rows=30 leaf_rows=by_hessian category_l2=1",
        "category_search=grouped max_one_hot=300",
    ];
    let table = Table::random(5, 2_500, 3, 40).with_weights(0.5);
    train_each(&table, "categorical=0,1 max_leaves=8", &variations, 2);
    train_both(&Table::random(6, 5_000, 2, 400), "categorical=0,1 max_leaves=4 max_split_categories=200", 2);
}

#[test]
fn sampling_draws_the_same_rows() {
    let variations = [
        "subsample=0.6",
        "subsample=0.6 sample_every=2",
        "subsample=0.6 parallel_trees=2",
        "class_subsample=0.9,0.5,0.3,1",
        "sampling=goss sample_after=1",
        "sampling=gradient subsample=0.4",
    ];
    let table = Table::random(7, 4_500, 2, 30).graded();
    train_each(&table, "objective=softmax max_leaves=4", &variations, 2);
    let weighted = table.with_weights(1.0);
    train_each(&weighted, "max_leaves=4", &variations[4..], 2);
    train_both(&weighted.with_queries((0..).map(|row| row % 97)), "max_leaves=4 subsample=0.5", 2);
}

#[test]
fn every_form_of_storage_uploads_the_same_bins() {
    let mut table = Table::random(8, 2_000, 5, 40);
    table.x.indexed_iter_mut().filter(|((row, col), _)| col % 2 == 0 && row % 23 != 0).for_each(|(_, it)| *it = 0.0);
    let folder = tempfile::tempdir().unwrap();
    for storage in [
        "storage=dense",
        "storage=sparse",
        "storage=sparse page_rows=700",
        &format!("cache_dir={}", folder.path().display()),
    ] {
        train_both(&table, &format!("max_leaves=8 {storage}"), 2);
    }
}

#[test]
fn data_with_nothing_to_learn_trains() {
    let constant = Table::new(Array2::zeros((50, 2)), Vec::from_iter((0..50).map(|row| row as f32)));
    train_both(&constant, "", 2);
    train_both(&constant, "zero_stumps=true starting_score=1", 1);
    train_both(&Table::runs(&[(1, 1.0, 1.0)]), "", 1);
    train_both(&table(), "subsample=1e-9", 1);
    train_both(&Table { base_scores: Some(vec![0.25; 1_200]), ..table() }, "max_leaves=2", 1);
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn any_small_job_gives_the_processors_model(
        (seed, rows, cols, levels) in (any::<u64>(), 2..400usize, 1..5usize, 2..300i32),
        (scale, digits, least) in (-25..25i32, 0.1..6.0f32, 1..20usize),
        settings in prop::sample::subsequence(
            vec!["l1=0.01", "l2=0", "growth=depth max_depth=3", "subsample=0.7", "leaf_rows=by_hessian",
                 "categorical=0", "path_smoothing=4", "colsample_node=0.6", "unseen_values=left", "min_leaf_hessian=0"],
            0..=10,
        ),
    ) {
        let table = Table::random(seed, rows, cols, levels).relabelled(|label| label * 10f32.powi(scale));
        let params = format!("max_leaves=9 min_leaf_rows={least} {}", settings.join(" "));
        train_both(&table.with_weights(digits), &params, 2);
    }
}
