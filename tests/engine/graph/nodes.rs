//! What each node computes, and what it refuses.

use ferroboost::matrix::{Format, Values};
use ferroboost::{Params, PredictParams};

use super::*;
use crate::common::{Table, assert_close};

fn apply(node: &Module, data: &[Data]) -> Result<Nested<Data>> {
    around(node, data.len()).forward(Nested::list(data))
}

#[test]
fn each_node_gives_the_values_worked_out_by_hand() {
    let (a, b) = (matrix(&[[1.0, -2.0], [0.0, 3.0]]), matrix(&[[4.0, 5.0], [6.0, -1.0]]));
    let pair = [a.clone(), b.clone()];
    assert_eq!(only(apply(&Module::add(), &pair)), [5.0, 3.0, 6.0, 2.0]);
    assert_eq!(only(apply(&Module::mul(), &[a.clone(), b.clone(), a.clone()])), [4.0, 20.0, 0.0, -9.0]);
    assert_eq!(only(apply(&Module::dot(), &pair)), [-6.0, -3.0]);
    assert_eq!(only(apply(&Module::concat(), &[column(&[7.0, 8.0]), a.clone()])), [7.0, 1.0, -2.0, 8.0, 0.0, 3.0]);
    let indices = Matrix::from(ndarray::array![[1], [1], [0]]);
    assert_eq!(only(apply(&Module::gather(), &[a.clone(), indices])), [0.0, 3.0, 0.0, 3.0, 1.0, -2.0]);
    assert_eq!(only(apply(&booster("outputs=2 starting_score=1,2"), &pair[..1])), [1.0, 2.0, 1.0, 2.0]);
    assert_eq!(only(apply(&booster(""), &pair[..1])), [0.0; 2]);

    let sparse = a.convert(Format::Csc, &MatrixParams::default()).unwrap();
    for x in [a, sparse.clone()] {
        let dense = Module::linear(&b, Some(&matrix(&[[10.0, 20.0]]))).unwrap();
        assert_eq!(only(apply(&dense, std::slice::from_ref(&x))), [2.0, 27.0, 28.0, 17.0]);
        // Z is (0, 2), and then (-1.5, 3.5).
        assert_eq!(only(apply(&Module::propagate(2, 0.5).unwrap(), &[column(&[1.0, 1.0]), x])), [-1.5, 3.5]);
    }
    assert_eq!(apply(&Module::input(), &[sparse]).unwrap().into_leaf().unwrap().format(), Format::Csc);
    let rectangle = [column(&[1.0, 2.0]), matrix(&[[1.0, 1.0], [0.0, 2.0], [3.0, 0.0]])];
    assert_eq!(only(apply(&Module::propagate(1, 0.0).unwrap(), &rectangle)), [3.0, 4.0, 3.0]);
    assert_refused!(apply(&Module::propagate(1, 0.5).unwrap(), &rectangle), Shape, "3 x 2", "square");

    let x = [-800.0, -0.5, 0.0, 2.0];
    type Function = fn(f64) -> f64;
    let functions: [(_, Function); 5] = [
        ("relu", |x| x.max(0.0)),
        ("tanh", f64::tanh),
        ("sigmoid", |x| 1.0 / (1.0 + (-x).exp())),
        ("softplus", |x| x.exp().ln_1p()),
        ("exp", f64::exp),
    ];
    for (name, function) in functions {
        assert_close(&only(apply(&Module::activation(name.parse().unwrap()), &[column(&x)])), &x.map(function), 1e-14);
    }
}

#[test]
fn each_loss_gives_the_weighted_sum_worked_out_by_hand() {
    let (two, labels) = (matrix(&[[1.0, 0.0], [-1.0, 2.0]]), column(&[0.0, 1.0]));
    let (one, softplus, ln_tau) = (column(&[1.0, -1.0]), |x: f64| x.exp().ln_1p(), std::f64::consts::TAU.ln());
    let ranker = loss("objective=rank_ndcg rank_score_norm=false rank_query_norm=false");
    ranker.set_query_ids(&[7, 7]).unwrap();
    let cases = [
        (loss(""), &one, 0.5 + 3.0 * 2.0),
        (loss("objective=logistic"), &one, 4.0 * softplus(1.0)),
        (loss("objective=softmax"), &two, softplus(-1.0) + 3.0 * softplus(-3.0)),
        (ranker, &one, 2.0 * (1.0 - 1.0 / 3f64.log2()) * softplus(2.0)),
        (Module::gaussian_nll(), &two, (ln_tau + 1.0) / 2.0 + 3.0 * (ln_tau + 2.0 + 4.0 * (-2f64).exp()) / 2.0),
    ];
    for (loss, scores, expected) in cases {
        loss.set_weights(&[1.0, 3.0]).unwrap();
        assert_close(&only(apply(&loss, &[scores.clone(), labels.clone()])), &[expected], 1e-6);
    }
}

#[test]
fn inputs_that_do_not_fit_are_refused_by_node() {
    let (wide, narrow, long) = (random(1, 2, 3), random(2, 2, 1), random(3, 4, 1));
    for node in [Module::add(), Module::mul(), Module::dot()] {
        assert_refused!(apply(&node, &[wide.clone(), narrow.clone()]), Shape, node.kind(), "2 x 1", "2 x 3");
    }
    assert_refused!(apply(&Module::concat(), &[wide.clone(), long.clone()]), Shape, "concat", "4 rows");
    assert_refused!(apply(&linear(1, 2, 2), std::slice::from_ref(&wide)), Shape, "linear", "3 columns");
    let gather = |index| apply(&Module::gather(), &[wide.clone(), column(&[0.0, index])]);
    assert_refused!(gather(2.0), Shape, "gather", "row 1 is 2");
    [-1.0, 0.5, f64::NAN].into_iter().for_each(|index| assert_refused!(gather(index), Value, "row 1"));
    assert_refused!(apply(&Module::propagate(1, 0.0).unwrap(), &[long.clone(), wide.clone()]), Shape, "2 x 3");
    assert_refused!(apply(&loss(""), &[long, narrow.clone()]), Shape, "squared_error", "labels are 2 x 1");
    assert_refused!(apply(&loss(""), &[wide.clone(), narrow.clone()]), Shape, "3 columns");
    assert_refused!(apply(&Module::gaussian_nll(), &[wide.clone(), narrow.clone()]), Shape, "takes 2");
    assert_refused!(apply(&loss("objective=softmax"), &[wide, column(&[0.0, 3.0])]), Value, "label of row 1");
    assert_refused!(apply(&loss(""), &[narrow.clone(), column(&[0.0, f64::NAN])]), Value, "label of row 1 is NaN");
    assert_refused!(apply(&loss("objective=rank_ndcg"), &[narrow, column(&[0.0, 1.0])]), State, "query ids");
    let vectors = Matrix::from_dense(Values::vectors(&[1.0, 2.0], 2).unwrap(), [1, 1]).unwrap();
    assert_refused!(apply(&tanh(), &[vectors]), Type, "input[0]", "vectors");
}

#[test]
fn no_rows_and_no_columns_pass_through() {
    for [rows, cols] in [[0, 2], [2, 0]] {
        let (x, s, indices) = (random(1, rows, cols), random(2, rows, rows), column(&vec![0.0; rows]));
        let cases = [
            (linear(1, cols, cols), None),
            (tanh(), None),
            (Module::mul(), Some(&x)),
            (Module::dot(), Some(&x)),
            (Module::concat(), Some(&x)),
            (Module::gather(), Some(&indices)),
            (Module::propagate(2, 0.5).unwrap(), Some(&s)),
        ];
        for (node, second) in cases {
            let data = Vec::from_iter([&x].into_iter().chain(second));
            let graph = around(&node, data.len());
            let output = graph.forward(Nested::list(data)).unwrap().into_leaf().unwrap();
            assert_eq!(graph.backward(&output).unwrap().into_leaves()[0].as_ref().unwrap().shape(), [rows, cols]);
        }
    }
}

#[test]
fn settings_that_a_module_would_ignore_are_refused() {
    let params = |text: &str| text.parse::<Params>().unwrap();
    assert_refused!(Module::booster(&params("objective=logistic")), Parameter, "is for a loss");
    assert_refused!(Module::booster(&params("early_stopping=3")), Parameter, "is for the trainer");
    assert_refused!(Module::booster(&params("outputs=3 starting_score=1,2")), Parameter, "2 scores for 3");
    assert_refused!(Module::booster(&params("dropout=0.1")), Unsupported, "dropout");
    assert_refused!(Module::loss(&params("learning_rate=0.3")), Parameter, "is for a booster");
    assert_refused!(Module::loss(&params("objective=custom")), Unsupported, "custom");
    assert_refused!(Module::propagate(0, 0.5), Value, "steps");
    assert_refused!(Module::propagate(1, f64::NAN), Value, "alpha");
    assert_refused!(Module::linear(&random(1, 2, 3), Some(&random(1, 1, 2))), Shape, "1 x 3");
    assert_refused!(tanh().set_mask(&[true]), Type, "not a loss");
    assert_refused!(booster("").model(), State, "not been trained");
}

#[test]
fn a_model_serves_as_a_booster_that_is_frozen_or_goes_on() {
    let table = Table::random(1, 200, 3, 20).with_classes();
    let (model, x) = (table.train("objective=logistic", 5), Matrix::from(table.x.clone()));
    let (node, y, logistic) =
        (Module::booster_from_model(&model, &Params::default()).unwrap(), Module::input(), loss("objective=logistic"));
    let graph = graph_of(&[(&node, &logistic), (&y, &logistic)], &[&node, &y], &node);
    let data = [x.clone(), crate::common::column(&Vec::from_iter(table.labels.iter().map(|&it| it.into()))).into()];
    let raw = |model: &ferroboost::Model| {
        Vec::from_iter(model.predict(&x, &"raw=true".parse::<PredictParams>().unwrap()).unwrap())
    };
    assert_eq!(only(graph.predict(Nested::list(&data))), raw(&model));
    trainer(&graph, &data, "").train(3).unwrap();
    assert_eq!(only(graph.predict(Nested::list(&data))), raw(&table.train("objective=logistic", 8)));
    assert_refused!(graph.predict(Nested::list([&random(1, 2, 4), &x])), Shape, "booster", "4 columns", "trained on 3");
}
