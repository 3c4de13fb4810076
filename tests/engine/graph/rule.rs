//! The gradients and hessians that boosters are given.

use ferroboost::matrix::Normalisation;
use proptest::prelude::*;

use super::gradients::{choices, grow};
use super::*;
use crate::common::{MEANS, assert_close, seeded};

fn derivatives(trainer: &mut Trainer, booster: &Module) -> [Vec<f64>; 2] {
    trainer.derivatives(booster).unwrap().map(|matrix| values(&matrix))
}

#[test]
fn a_booster_added_to_itself_has_four_times_the_hessian_and_two_boosters_have_twice() {
    let ([x, y], sum, loss, data) = (inputs(), Module::add(), loss(""), [random(1, 2, 1), column(&[1.0, 2.0])]);
    loss.set_weights(&[1.0, 3.0]).unwrap();
    let of_first = |first: &Module, second: &Module| {
        let mut edges = vec![(&x, first), (first, &sum), (second, &sum), (&sum, &loss), (&y, &loss)];
        edges.extend((first != second).then_some((&x, second)));
        derivatives(&mut trainer(&graph_of(&edges, &[&x, &y], &loss), &data, ""), first)
    };
    let (first, unit) = (booster(""), booster("hessian=one"));
    assert_eq!(of_first(&first, &first), [[-2.0, -12.0], [4.0, 12.0]]);
    assert_eq!(of_first(&first, &booster("")), [[-1.0, -6.0], [2.0, 6.0]]);
    assert_eq!(of_first(&first, &frozen(booster(""))), [[-1.0, -6.0], [1.0, 3.0]]);
    assert_eq!(of_first(&first, &unit), [[-1.0, -6.0], [2.0, 6.0]]);
    assert_eq!(of_first(&unit, &first), [[-1.0, -6.0], [1.0, 1.0]]);
}

#[test]
fn a_dot_of_two_boosters() {
    let [a, b] = ["1,2", "3,-1"].map(|start| booster(&format!("outputs=2 starting_score={start}")));
    let (dot, y, loss) = (Module::dot(), Module::input(), loss(""));
    let graph = graph_of(&[(&a, &dot), (&b, &dot), (&dot, &loss), (&y, &loss)], &[&a, &b, &y], &loss);
    let mut trainer = trainer(&graph, &vec![column(&[0.0]); 3], "");
    assert_eq!(derivatives(&mut trainer, &a), [[3.0, -1.0], [21.0, 7.0]]);
    assert_eq!(derivatives(&mut trainer, &b), [[1.0, 2.0], [7.0, 14.0]]);
}

#[test]
fn a_masked_row_of_a_path_learns_from_its_neighbour() {
    let path = Matrix::from_coo(&[0, 1, 1, 2], &[1, 0, 2, 1], None, None).unwrap();
    let ([s, y], trees, spread, loss) = (inputs(), booster(MEANS), Module::propagate(1, 0.0).unwrap(), loss(""));
    let graph = graph_of(&[(&trees, &spread), (&s, &spread), (&spread, &loss), (&y, &loss)], &[&trees, &s, &y], &trees);
    loss.set_mask(&[true, true, false]).unwrap();
    let means = path.normalise(Normalisation::Rows, true, &MatrixParams::default()).unwrap();
    let data = [column(&[0.0, 1.0, 2.0]), means, column(&[2.0, 3.0, 9.0])];
    let mut trainer = trainer(&graph, &data, "");
    let [gradients, hessians] = derivatives(&mut trainer, &trees);
    assert_close(&gradients, &[-2.0, -2.0, -1.0], 1e-12);
    assert_close(&hessians, &[5.0 / 6.0, 5.0 / 6.0, 1.0 / 3.0], 1e-12);
    trainer.train(1).unwrap();
    assert_close(&only(graph.predict(Nested::list(&data))), &[2.4, 2.4, 3.0], 1e-6);
}

#[test]
fn several_losses_add_up_and_the_gaussian_has_the_fisher_diagonal() {
    let ([y], trees, gaussian, squared) =
        (inputs(), booster("outputs=2 starting_score=1,-1"), Module::gaussian_nll(), loss(""));
    let first = frozen(Module::linear(&column(&[-2.0, 0.0]), None).unwrap());
    let edges = [(&trees, &gaussian), (&y, &gaussian), (&trees, &first), (&first, &squared), (&y, &squared)];
    let (graph, e) = (graph_of(&edges, &[&trees, &y], &trees), 1f64.exp());
    let [gradients, hessians] = derivatives(&mut trainer(&graph, &[column(&[0.0]), column(&[3.0])], ""), &trees);
    assert_close(&gradients, &[-2.0 * e + 10.0, (1.0 - 4.0 * e) / 2.0], 1e-12);
    assert_close(&hessians, &[e + 4.0, 0.5], 1e-12);
}

#[test]
fn a_column_without_a_hessian_gets_a_leaf_of_0_and_rows_out_of_reach_do_not_count() {
    let ([indices, y], trees, picked, loss) =
        (inputs(), booster(&format!("outputs=2 {MEANS}")), Module::gather(), loss(""));
    let (second, idle) = (frozen(Module::linear(&column(&[0.0, 1.0]), None).unwrap()), booster(MEANS));
    let edges = [(&trees, &picked), (&indices, &picked), (&picked, &second), (&second, &loss), (&y, &loss)];
    let graph = graph_of(&edges, &[&trees, &idle, &indices, &y], &trees);
    let data = [random(1, 9, 1), random(2, 5, 1), column(&[4.0, 7.0, 4.0]), column(&[1.0, 5.0, 3.0])];
    trainer(&graph, &data, "").train(1).unwrap();
    let (model, idle) = (trees.model().unwrap(), idle.model().unwrap());
    for tree in [&model.forest().trees[0], &idle.forest().trees[0]] {
        assert_eq!((tree.nodes.len(), tree.nodes[0].value), (1, 0.0));
    }
    let nodes = &model.forest().trees[1].nodes;
    assert_eq!((nodes[0].rows, nodes[1].value + nodes[2].value), (2, 7.0));
}

#[test]
fn what_is_read_once_cannot_come_from_what_is_training() {
    let ([x, y], second, loss, data) = (inputs(), booster(""), loss(""), [random(1, 30, 1), random(2, 30, 1)]);
    for first in [booster(""), linear(1, 1, 1)] {
        let (squash, sum) = (tanh(), Module::add());
        let stacked = graph_of(
            &[(&x, &first), (&first, &squash), (&squash, &second), (&second, &loss), (&y, &loss)],
            &[&x, &y],
            &loss,
        );
        assert_refused!(try_trainer(&stacked, &data, ""), Graph, "node 3 (booster)", "binned only once");
        let taught = graph_of(&[(&x, &second), (&y, &first), (&second, &loss), (&first, &loss)], &[&x, &y], &loss);
        assert_refused!(try_trainer(&taught, &data, ""), Graph, "squared_error", "labels come from");
        first.set_frozen(true).unwrap();
        trainer(&stacked, &data, "").train(1).unwrap();
        (0..2).for_each(|_| stacked.add_edge(&loss, &sum).unwrap());
        trainer(&stacked, &data, "").train(1).unwrap();
        stacked.add_edge(&sum, &tanh()).unwrap();
        assert_refused!(try_trainer(&stacked, &data, ""), Graph, "tanh", "reads a loss");
    }
    assert_refused!(try_trainer(&around(&second, 1), &data[..1], ""), Graph, "no loss");
    assert_refused!(try_trainer(&around(&loss, 2), &data, ""), Graph, "nothing to train");
}

#[test]
fn a_derivative_that_is_not_finite_fails_the_round_by_name() {
    let ([x, y], fine, sum, loss) = (inputs(), booster(""), Module::add(), loss(""));
    let (steep, huge) = (booster("").named("steep").unwrap(), frozen(Module::linear(&column(&[1e200]), None).unwrap()));
    let edges = [(&x, &fine), (&x, &steep), (&steep, &huge), (&fine, &sum), (&huge, &sum), (&sum, &loss), (&y, &loss)];
    let graph = graph_of(&edges, &[&x, &y], &loss);
    let (before, mut trainer) = (graph.to_bytes().unwrap(), trainer(&graph, &[random(1, 30, 1), random(2, 30, 1)], ""));
    assert_refused!(trainer.train(1), Value, "booster `steep`", "hessian in row 0", "inf");
    assert_eq!((trainer.rounds(), graph.to_bytes().unwrap()), (0, before));
}

proptest! {
    #![proptest_config(seeded(60))]

    /// Cholesky's method succeeds on diag(H) - Jᵀ diag(h) J, with J from backward, a row at a time.
    #[test]
    fn the_hessians_bound_the_quadratic_model(choices in choices()) {
        let ([a, b, x, s, indices, y], graph, loss) = (inputs(), Graph::new(), loss(""));
        let (boosters, sums) = ([booster("outputs=2"), booster("outputs=2")], [Module::add(), Module::add()]);
        graph.set_input(Nested::list([&a, &b, &x, &s, &indices, &y])).unwrap();
        for ((booster, sum), shift) in boosters.iter().zip(&sums).zip([&a, &b]) {
            [(&x, booster), (booster, sum), (shift, sum)].iter().for_each(|it| graph.add_edge(it.0, it.1).unwrap());
        }
        let last = grow(&graph, sums.to_vec(), [&s, &indices], &choices);
        graph.add_edge(&last, &loss).and_then(|()| graph.add_edge(&y, &loss)).and_then(|()| graph.set_output(&last)).unwrap();
        let weights = [0.5, 1.0, 2.0, 0.0];
        loss.set_weights(&weights).unwrap();
        let data = [random(1, 4, 2), random(2, 4, 2), random(3, 4, 1), random_sparse(4, 4, 4), column(&[2.0, 2.0, 0.0, 3.0]), random(5, 4, 2)];

        let mut trainer = trainer(&graph, &data, "");
        let hessians = boosters.each_ref().map(|booster| derivatives(&mut trainer, booster)[1].clone()).concat();
        let mut gap = Array2::from_diag(&(ndarray::Array1::from(hessians) * (1.0 + 1e-9) + 1e-12));
        graph.forward(Nested::list(&data)).unwrap();
        for at in 0..8 {
            let unit = Array2::from_shape_fn((4, 2), |(row, col)| f64::from(2 * row + col == at));
            let row = each(graph.backward(&unit.into()))[..2].concat();
            gap.indexed_iter_mut().for_each(|((i, j), gap)| *gap -= f64::from(weights[at / 2]) * row[i] * row[j]);
        }
        for pivot in 0..16 {
            prop_assert!(gap[(pivot, pivot)] > 0.0);
            let row = gap.row(pivot).to_owned();
            gap.indexed_iter_mut().for_each(|((i, j), gap)| *gap -= row[i] * row[j] / row[pivot]);
        }
    }
}
