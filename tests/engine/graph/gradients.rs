//! Every gradient against central differences.

use proptest::prelude::*;

use super::*;
use crate::common::seeded;
use crate::objectives::OBJECTIVES;

const STEP: f64 = 1e-4;

/// Compares `gradient` with the differences of `value` about `at`.
#[track_caller]
fn compare(gradient: &Matrix, at: &Matrix, what: &str, mut value: impl FnMut(&Data) -> f64) {
    assert_eq!(gradient.shape(), at.shape());
    for (place, &found) in array(gradient).indexed_iter() {
        let mut moved = |step: f64| {
            let mut moved = array(at);
            moved[place] += step;
            value(&moved.into())
        };
        let expected = (moved(STEP) - moved(-STEP)) / (2.0 * STEP);
        assert!(
            (found - expected).abs() <= 1e-6 * expected.abs().max(1.0),
            "{what} {place:?}: {found}, not {expected}"
        );
    }
}

/// Checks the gradient of each input that gets one and of each parameter. Returns which inputs get one.
#[track_caller]
pub fn check(graph: &Graph, data: &[Data], what: &str) -> Vec<bool> {
    let [rows, cols] = graph.forward(Nested::list(data)).unwrap().into_leaf().unwrap().shape();
    let (weights, parameters) = (random(99, rows, cols), graph.parameters().unwrap());
    graph.zero_grad().unwrap();
    let gradients = graph.backward(&weights).unwrap().into_leaves();
    let value =
        |data: &[Data]| only(graph.predict(Nested::list(data))).iter().zip(values(&weights)).map(|(a, b)| a * b).sum();
    for (input, gradient) in gradients.iter().enumerate().filter_map(|(input, it)| Some((input, it.as_ref()?))) {
        compare(gradient, &data[input], what, |moved| {
            value(&[&data[..input], std::slice::from_ref(moved), &data[input + 1..]].concat())
        });
    }
    for parameter in parameters {
        let at = parameter.values().unwrap();
        compare(&parameter.gradient().unwrap(), &at, what, |moved| {
            parameter.set_values(moved).map(|()| value(data)).unwrap()
        });
        parameter.set_values(&at).unwrap();
    }
    gradients.iter().map(Option::is_some).collect()
}

#[test]
fn each_operation() {
    let [a, b, c] = [1, 2, 3].map(|seed| random(seed, 4, 3));
    let mut cases = vec![
        (Module::input(), vec![a.clone()], vec![true]),
        (linear(1, 3, 2), vec![a.clone()], vec![true]),
        (linear(1, 5, 2), vec![random_sparse(1, 4, 5)], vec![false]),
        (booster(""), vec![a.clone()], vec![false]),
        (Module::add(), vec![a.clone(), b.clone(), c.clone()], vec![true; 3]),
        (Module::mul(), vec![a.clone(), (array(&b) * 0.0).into(), c], vec![true; 3]),
        (Module::concat(), vec![a.clone(), random(4, 4, 1)], vec![true; 2]),
        (Module::dot(), vec![a.clone(), b], vec![true; 2]),
        (Module::gather(), vec![a.clone(), column(&[3.0, 0.0, 3.0, 3.0, 1.0])], vec![true, false]),
        (Module::propagate(3, 0.3).unwrap(), vec![a.clone(), random_sparse(2, 4, 4)], vec![true, false]),
        (Module::propagate(2, 0.0).unwrap(), vec![a.clone(), random(5, 4, 4)], vec![true, false]),
        (Module::propagate(1, 0.0).unwrap(), vec![a.clone(), random_sparse(3, 6, 4)], vec![true, false]),
        (Module::gaussian_nll(), vec![random(6, 4, 2), random(7, 4, 1)], vec![true, false]),
    ];
    let functions =
        ["relu", "tanh", "sigmoid", "softplus", "exp"].map(|name| Module::activation(name.parse().unwrap()));
    cases.extend(functions.map(|node| (node, vec![a.clone()], vec![true])));
    for (node, data, get_one) in cases {
        assert_eq!(check(&around(&node, data.len()), &data, node.kind()), get_one, "{node:?}");
    }
}

#[test]
fn each_objective_with_weights_and_a_mask() {
    let numbers = values(&random(1, 12, 1));
    let plain: [(_, crate::objectives::Labels); 2] =
        [("squared_error", |it| vec![it]), ("logistic", |it| vec![it.abs() / 3.0])];
    // The rounded corner's width follows the scores, but counts as a constant.
    for (objective, labels) in OBJECTIVES.into_iter().chain(plain).filter(|it| !it.0.contains("0.7 leaf_fit=newton")) {
        let labels = Vec::from_iter(numbers.iter().flat_map(|&number| labels(1.5 * number as f32)));
        let labels = Matrix::from(Array2::from_shape_vec((12, labels.len() / 12), labels).unwrap());
        let loss = loss(&format!("objective={objective}"));
        loss.set_weights(&Vec::from_iter((0..12).map(|row| 0.5 + row as f32 / 12.0))).unwrap();
        loss.set_mask(&not(&every(5, 1, 12))).unwrap();
        let (graph, data) = (around(&loss, 2), |cols| [(array(&random(2, 12, cols)) * 0.9).into(), labels.clone()]);
        let cols = (1..=4).rfind(|&cols| graph.forward(Nested::list(&data(cols))).is_ok()).expect(objective);
        assert_eq!(check(&graph, &data(cols), objective), [true, false]);
    }
}

#[test]
fn lambda_rank_whose_pairs_have_constant_weights() {
    let labels = column(&Vec::from_iter((0..18).map(|row| f64::from(row * row % 5 < 2))));
    for objective in ["rank_ndcg", "rank_ndcg rank_truncation=2", "rank_map", "rank_pairwise rank_pairs=mean"] {
        let loss = loss(&format!("objective={objective} rank_score_norm=false rank_query_norm=false"));
        loss.set_query_ids(&Vec::from_iter((0..18).map(|row| row % 3))).unwrap();
        loss.set_mask(&[true, false, true]).unwrap();
        assert_eq!(check(&around(&loss, 2), &[random(1, 18, 1), labels.clone()], objective), [true, false]);
    }
}

#[test]
fn a_boosters_output() {
    let Mixed { data, .. } = Mixed::new(12);
    let ([shift, s, y], trees, sum, squash) = (inputs(), booster("min_leaf_rows=1"), Module::add(), tanh());
    let (spread, loss) = (Module::propagate(2, 0.2).unwrap(), loss(""));
    let edges = [
        (&trees, &sum),
        (&shift, &sum),
        (&sum, &squash),
        (&squash, &spread),
        (&s, &spread),
        (&spread, &loss),
        (&y, &loss),
    ];
    let (graph, still) = (graph_of(&edges, &[&shift, &trees, &s, &y], &loss), column(&[0.0; 12]));
    let shifted = |shift: &Data| [std::slice::from_ref(shift), &data].concat();
    let mut trainer = trainer(&graph, &shifted(&still), "");
    trainer.train(3).unwrap();
    let [gradients, _] = trainer.derivatives(&trees).unwrap();
    compare(&gradients, &still, "G", |shift| only(graph.predict(Nested::list(&shifted(shift))))[0]);
    graph.forward(Nested::list(&shifted(&still))).and_then(|_| graph.backward(&column(&[1.0]))).unwrap();
    assert_eq!(values(&graph.gradient_at(&trees).unwrap()), values(&gradients));
}

/// Adds a node for each of `choices` to a graph whose values are all 4 x 2, and returns the last. `fixed` are inputs
/// for a matrix and for indices.
pub fn grow(graph: &Graph, mut nodes: Vec<Module>, fixed: [&Module; 2], choices: &[(usize, usize, usize)]) -> Module {
    for (seed, &(kind, first, second)) in choices.iter().enumerate() {
        let [first, second] = [first, second].map(|back| nodes[nodes.len() - 1 - back % nodes.len()].clone());
        let join = |node: Module, sources: &[&Module]| {
            sources.iter().for_each(|source| graph.add_edge(source, &node).unwrap());
            node
        };
        nodes.push(match kind {
            0 => join(Module::add(), &[&first, &second]),
            1 => join(Module::mul(), &[&first, &second]),
            2 => join(tanh(), &[&first]),
            3 => join(linear(seed as u64, 4, 2), &[&join(Module::concat(), &[&first, &second])]),
            4 => join(linear(seed as u64, 1, 2), &[&join(Module::dot(), &[&first, &second])]),
            5 => join(Module::propagate(2, 0.3).unwrap(), &[&first, fixed[0]]),
            6 => join(Module::gather(), &[&first, fixed[1]]),
            _ => join(around(&Module::mul(), 2).as_module().clone(), &[&first, &second]),
        });
    }
    nodes.pop().unwrap()
}

pub fn choices() -> impl Strategy<Value = Vec<(usize, usize, usize)>> {
    prop::collection::vec((0..8usize, 0..2usize, 0..5usize), 1..8)
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn random_graphs_with_fan_out(choices in choices()) {
        let ([a, b, s, indices], graph) = (inputs(), Graph::new());
        graph.set_input(Nested::list([&a, &b, &s, &indices])).unwrap();
        graph.set_output(&grow(&graph, vec![a, b], [&s, &indices], &choices)).unwrap();
        let data = [random(1, 4, 2), random(2, 4, 2), random_sparse(3, 4, 4), column(&[2.0, 2.0, 0.0, 3.0])];
        prop_assert_eq!(&check(&graph, &data, "random")[..2], [true; 2]);
    }
}
