//! Rounds, parameters' steps, threads, and prediction on other data.

use std::ops::ControlFlow;

use ferroboost::{CancelToken, Stop};

use super::*;
use crate::common::assert_close;

#[test]
fn threads_change_no_bit() {
    let results = [1, 2, 5].map(|threads| {
        let mixed = Mixed::new(40_000);
        mixed.graph.set_threads(threads).unwrap();
        let mixed = mixed.trained(2);
        let outputs = each(mixed.graph.forward(Nested::list(&mixed.data)));
        mixed.graph.backward(&mixed.data[2]).unwrap();
        let gradient = mixed.graph.parameters().unwrap()[0].gradient().unwrap();
        (mixed.bytes(), outputs, values(&gradient), values(&mixed.graph.value_at(&mixed.loss).unwrap()))
    });
    assert!(results.iter().all(|result| *result == results[0]));
}

#[test]
fn a_trained_graph_predicts_on_other_rows_and_another_matrix_without_labels() {
    let (Mixed { graph, loss, .. }, new) = (Mixed::new(600).trained(6), Mixed::data(40, 70));
    let unlabelled = || Nested::list([Nested::Leaf(&new[0]), Nested::Leaf(&new[1]), Nested::Absent]);
    let (s, x) = (array(&new[1]), array(&graph.predict_at(&graph.node(3).unwrap(), unlabelled()).unwrap()));
    let expected = (0..2).fold(x.clone(), |z, _| 0.6 * s.dot(&z) + 0.4 * &x);
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| assert_close(&only(graph.predict(unlabelled())), expected.as_slice().unwrap(), 1e-12));
        }
    });
    let first = graph.find("first").unwrap();
    let alone = first.model().unwrap().predict(&new[0], &Default::default()).unwrap();
    assert_eq!(array(&graph.predict_at(&first, unlabelled()).unwrap()), alone);
    assert_refused!(graph.predict_at(&loss, unlabelled()), Shape, "input[2] is missing");
    assert_refused!(graph.predict_at(&tanh(), unlabelled()), Argument, "not in the graph");
    let loss_of =
        |graph: &Graph| values(&graph.predict_at(&graph.find("loss").unwrap(), Nested::list(&new)).unwrap())[0];
    assert!(loss_of(&graph) < loss_of(&Mixed::new(1).graph));
}

#[test]
fn parameters_step_on_their_gradient_over_the_total_weight() {
    let after = |params: &str, rounds| {
        let ([y], dense, loss) = (inputs(), Module::linear(&column(&[1.0]), None).unwrap(), loss(""));
        loss.set_weights(&[1.0, 3.0, 9.0]).and_then(|()| loss.set_mask(&[true, true, false])).unwrap();
        let graph = graph_of(&[(&dense, &loss), (&y, &loss)], &[&dense, &y], &dense);
        trainer(&graph, &[column(&[1.0, 2.0, 5.0]), column(&[3.0, 1.0, 0.0])], params).train(rounds).unwrap();
        Vec::from_iter(graph.parameters().unwrap().iter().flat_map(|it| values(&it.values().unwrap())))
    };
    let gradient = |[w, b]: [f64; 2]| {
        let errors = [w + b - 3.0, 3.0 * (2.0 * w + b - 1.0)];
        [(errors[0] + 2.0 * errors[1]) / 4.0, (errors[0] + errors[1]) / 4.0]
    };
    assert_close(&after("optimizer=sgd parameter_rate=0.1", 1), &[0.9, -0.025], 1e-12);
    assert_close(&after("optimizer=sgd parameter_rate=0.4", 800), &[-2.0, 5.0], 1e-4);
    let (mut point, mut means, mut squares) = ([1.0, 0.0], [0.0; 2], [0.0; 2]);
    for step in 1..=5 {
        for (at, gradient) in gradient(point).into_iter().enumerate() {
            (means[at], squares[at]) =
                (0.9 * means[at] + 0.1 * gradient, 0.999 * squares[at] + 0.001 * gradient * gradient);
            point[at] -= 0.05 * means[at]
                / (1.0 - 0.9f64.powi(step))
                / ((squares[at] / (1.0 - 0.999f64.powi(step))).sqrt() + 1e-8);
        }
    }
    assert_close(&after("parameter_rate=0.05", 5), &point, 1e-6);
}

#[test]
fn boosters_step_from_the_same_forward_pass() {
    let ([x, y], sum, loss) = (inputs(), Module::add(), loss(""));
    let [a, b] = [0, 1].map(|_| booster(crate::common::MEANS));
    let graph = graph_of(&[(&x, &a), (&x, &b), (&a, &sum), (&b, &sum), (&sum, &loss), (&y, &loss)], &[&x, &y], &sum);
    let data = [column(&[0.0, 1.0]), column(&[4.0, -6.0])];
    trainer(&graph, &data, "").train(1).unwrap();
    [a, b].iter().for_each(|it| assert_eq!(values(&graph.predict_at(it, Nested::list(&data)).unwrap()), [2.0, -3.0]));
}

#[test]
fn a_loss_that_needs_a_line_search_takes_newtons_steps_through_other_nodes() {
    let ([y], trees, twice) = (inputs(), booster("learning_rate=0.5"), Module::add());
    let x = random(1, 200, 1);
    let data = [x.clone(), array(&x).mapv(|x| 1000.0 * x.signum()).into()];
    let through = |loss: &Module| {
        graph_of(&[(&trees, &twice), (&trees, &twice), (&twice, loss), (&y, loss)], &[&trees, &y], loss)
    };
    let graph = through(&loss("objective=absolute_error"));
    trainer(&graph, &data, "").train(30).unwrap();
    assert!(only(graph.predict(Nested::list(&data)))[0] < 200.0 * 20.0);
    assert_refused!(try_trainer(&through(&loss("objective=huber leaf_fit=exact")), &data, ""), Unsupported, "leaf_fit");
}

#[test]
fn training_stops_on_request_and_goes_on_as_if_it_had_not() {
    let (mixed, token) = (Mixed::new(50), CancelToken::default());
    let mut first = trainer(&mixed.graph, &mixed.data, "");
    first.set_cancel_token(token.clone());
    first
        .train_with(9, |now| if now.rounds() < 2 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
        .unwrap();
    token.cancel();
    first.train(9).unwrap();
    assert_eq!((first.rounds(), first.stop_reason()), (2, Some(Stop::Cancelled)));
    token.reset();
    first.train(1).unwrap();
    let mut second = trainer(&mixed.graph, &mixed.data, "time_limit=1e-9");
    second.train(9).unwrap();
    assert_eq!((second.rounds(), second.stop_reason()), (1, Some(Stop::TimeLimit)));
    assert_refused!(first.train(1), State, "has changed");
    assert!(mixed.bytes() == Mixed::new(50).trained(4).bytes());
}

#[test]
fn a_booster_that_fails_takes_back_the_trees_of_the_others() {
    let ([x, y], sum, loss) = (inputs(), Module::add(), loss(""));
    let (fine, wild) = (booster(""), booster("learning_rates=0.1,1e300").named("wild").unwrap());
    let graph = graph_of(
        &[(&x, &fine), (&x, &wild), (&fine, &sum), (&wild, &sum), (&sum, &loss), (&y, &loss)],
        &[&x, &y],
        &sum,
    );
    let mut trainer = trainer(&graph, &[random(1, 90, 1), random(2, 90, 1)], "");
    trainer.train(1).unwrap();
    let before = graph.to_bytes().unwrap();
    assert_refused!(trainer.train(1), Value, "`wild`", "diverged");
    assert!(trainer.rounds() == 1 && graph.to_bytes().unwrap() == before);
}
