//! Importance, on a tree whose splits are known.

use ferroboost::{Cover, Forest, Importance, Origin};
use ndarray::Array2;

use crate::common::{MEANS, Table, assert_fails};

/// Column 0 splits all 40 rows, column 2 splits each half, and column 1 is constant.
fn forest() -> Forest {
    let x = Array2::from_shape_fn((40, 3), |(row, col)| [row / 20, 0, row % 2][col] as f64);
    let labels = x.rows().into_iter().map(|row| (10.0 * row[0] + row[2] * (1.0 + row[0])) as f32).collect();
    let mut forest = Table::new(x, labels).train(&format!("{MEANS} max_leaves=4"), 1).forest().clone();
    let splits = forest.trees[0].nodes.iter_mut().filter_map(|node| node.split.as_mut());
    splits.zip([9.0, 3.0, 0.0]).for_each(|(split, gain)| split.gain = gain);
    forest
}

#[test]
fn each_kind_sums_or_averages_a_features_splits() {
    let expected = [
        ("gain", [9.0, 0.0, 3.0]),
        ("cover", [40.0, 0.0, 40.0]),
        ("count", [1.0, 0.0, 2.0]),
        ("mean_gain", [9.0, 0.0, 1.5]),
        ("mean_cover", [40.0, 0.0, 20.0]),
    ];
    let forest = forest();
    for (kind, expected) in expected {
        assert_eq!(forest.importance(kind.parse().unwrap()).unwrap(), expected, "{kind}");
    }
    assert_fails("weight".parse::<Importance>(), &["kind", "weight", "mean_cover"]);
}

#[test]
fn other_libraries_conventions_are_kept() {
    let mut forest = forest();
    forest.cover = Cover::Hessian;
    forest.trees[0].nodes.iter_mut().for_each(|node| node.hessian = 0.5);
    assert_eq!(forest.importance(Importance::Cover).unwrap(), [0.5, 0.0, 1.0]);
    forest.origin = Origin::Lightgbm;
    assert_eq!(forest.importance(Importance::Count).unwrap(), [1.0, 0.0, 1.0]);
}

#[test]
fn no_trees_give_zeros_but_a_linear_model_is_refused() {
    let mut forest = forest();
    forest.trees.clear();
    assert_eq!(forest.importance(Importance::MeanGain).unwrap(), [0.0; 3]);
    forest.coefficients = vec![1.0; 3];
    assert_fails(forest.importance(Importance::Gain), &["linear model"]);
}
