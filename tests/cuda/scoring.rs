//! Batch scoring.

use std::path::Path;

use ferroboost::matrix::Format;
use ferroboost::{Leaves, Matrix, Model, PredictParams, Reading, Tree};
use ndarray::Array2;
use proptest::prelude::RngExt;

use crate::common::{Table, rng};
use crate::device::{bits, on};

fn assert_scores_alike(model: &Model, x: &Matrix, params: &str) {
    on("cuda", "");
    let predict = |device| model.predict(x, &format!("{params} device={device}").parse().unwrap()).unwrap();
    assert!(bits(&predict("cpu")) == bits(&predict("cuda")), "{model:?} {params}");
}

#[test]
fn our_models_score_alike_from_any_matrix() {
    let table = Table::random(1, 1_500, 6, 30).graded();
    let singles = table.x.mapv(|value| value as f32);
    for params in [
        "categorical=0,1",
        "objective=softmax",
        "objective=softmax vector_leaves=true",
        "average_rounds=true subsample=0.5",
    ] {
        let model = table.train(params, 6);
        let sparse = Matrix::from(table.x.view()).convert(Format::Csr, &Default::default()).unwrap();
        for x in [table.x.view().into(), singles.view().into(), singles.slice(ndarray::s![..;-7, ..]).into(), sparse] {
            assert_scores_alike(&model, &x, "");
        }
        assert_scores_alike(&model, &singles.view().into(), "raw=true first_round=2 rounds=3");
        assert_scores_alike(&model, &singles.slice(ndarray::s![..0, ..]).into(), "");
    }
    assert_scores_alike(&table.train("", 0), &singles.view().into(), "");
}

fn assert_scores_alike_on_the_edges_of_its_splits(model: &Model) {
    let (forest, mut rng) = (model.forest(), rng(1));
    let mut edges = vec![vec![f64::NAN, 0.0, 1e-36, -0.5, f64::INFINITY, f64::NEG_INFINITY, 1e300]; forest.features];
    for split in forest.trees.iter().flat_map(|tree| tree.splits()) {
        let codes = split.rule.codes().unwrap_or_default().iter().map(|&code| code as f64);
        let near = |edge: f64| [edge, edge.next_up(), edge.next_down(), edge + 0.5];
        edges[split.feature].extend(codes.chain(split.rule.greatest_left()).flat_map(near));
    }
    let x = Array2::from_shape_fn((300, forest.features), |(_, col)| edges[col][rng.random_range(0..edges[col].len())]);
    assert_scores_alike(model, &x.view().into(), "");
}

#[test]
fn the_peers_models_score_alike() {
    let files =
        ["xgboost", "lightgbm"].iter().flat_map(|peer| Path::new("tests/fixtures").join(peer).read_dir().unwrap());
    let mut models = Vec::from_iter(files.filter_map(|file| Model::load(file.unwrap().path()).ok()));
    let is_linear = |tree: &Tree| matches!(tree.leaves, Leaves::Linear(_));
    models.retain(|model| model.forest().coefficients.is_empty() && !model.forest().trees.iter().any(is_linear));
    assert!(models.len() > 20);
    models.iter().for_each(assert_scores_alike_on_the_edges_of_its_splits);
}

#[test]
fn every_reading_of_a_value_scores_alike() {
    let model = Table::random(1, 1_500, 3, 12).train("categorical=0,1", 4);
    for of_codes in [Reading::Truncated, Reading::FlooredF32] {
        let mut forest = model.forest().clone();
        for split in forest.trees.iter_mut().flat_map(|tree| &mut tree.nodes).flat_map(|node| &mut node.split) {
            split.reading = if split.rule.codes().is_some() { of_codes } else { Reading::ZeroAsMissing };
        }
        assert_scores_alike_on_the_edges_of_its_splits(&Model::new(forest).unwrap());
    }
}

#[test]
fn rows_beyond_one_chunk_are_scored() {
    let table = Table::random(2, 300, 2, 30);
    let model =
        table.clone().relabelled(|label| f32::from(label > 0.0)).train("objective=softmax classes=600 max_leaves=2", 1);
    let x = Array2::from_shape_fn((14_500, 2), |(row, col)| table.x[(row % 299, col)]);
    assert_scores_alike(&model, &x.view().into(), "raw=true");
}

#[test]
fn what_the_device_lacks_is_named() {
    let table = Table::random(1, 200, 2, 30);
    let (model, x) = (table.train("", 1), Matrix::from(table.x.view()));
    let cuda: PredictParams = "device=cuda".parse().unwrap();
    for (error, named) in [
        (model.predict_leaves(&x, &cuda).err(), "leaf indices"),
        (model.shap(&x, &cuda).err(), "SHAP"),
        (model.predict(&x, &"device=cuda engine=plain".parse().unwrap()).err(), "engine=plain"),
        (table.train("linear_leaves=true keep_values=true", 1).predict(&x, &cuda).err(), "linear leaves"),
    ] {
        let message = error.unwrap().to_string();
        assert!(message.contains("device=cuda") && message.contains(named), "{message}");
    }
}
