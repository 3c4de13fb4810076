//! The module graph.

mod custom;
mod gradients;
mod limits;
mod masks;
mod nodes;
mod ordinary;
mod rule;
mod stored;
mod structure;
mod training;

use ferroboost::graph::{Activation, Graph, Module, Nested, Trainer};
use ferroboost::{Matrix, MatrixParams, Result};
use ndarray::Array2;
use proptest::prelude::RngExt;

use crate::common::rng;

type Data = Matrix<'static>;

/// Expects an error of this kind whose message holds all the words.
macro_rules! assert_refused {
    ($result:expr, $kind:ident $(, $word:expr)*) => {{
        let error = $result.err().expect("an error");
        assert!(matches!(error, ferroboost::Error::$kind(_)), "{error:?}");
        crate::common::assert_fails(Err::<(), _>(error), &[$($word),*]);
    }};
}
use assert_refused;

fn matrix<const COLS: usize>(rows: &[[f64; COLS]]) -> Data {
    Array2::from(rows.to_vec()).into()
}

fn column(values: &[f64]) -> Data {
    crate::common::column(values).into()
}

fn random(seed: u64, rows: usize, cols: usize) -> Data {
    let mut rng = rng(seed);
    Array2::from_shape_simple_fn((rows, cols), || rng.random_range(-1.0..1.0)).into()
}

/// About three entries a row, of both signs, some of them duplicates.
fn random_sparse(seed: u64, rows: usize, cols: usize) -> Data {
    let mut rng = rng(seed);
    let (at_rows, at_cols): (Vec<_>, Vec<_>) =
        (0..3 * rows).map(|_| (rng.random_range(0..rows), rng.random_range(0..cols))).unzip();
    let values = Vec::from_iter((0..3 * rows).map(|_| rng.random_range(-0.3..0.5)));
    Matrix::from_coo(&at_rows, &at_cols, ferroboost::matrix::Values::scalars::<f64>(&values).ok(), Some([rows, cols]))
        .unwrap()
}

fn array(matrix: &Matrix) -> Array2<f64> {
    Array2::from_shape_vec(matrix.shape(), values(matrix)).unwrap()
}

fn values(matrix: &Matrix) -> Vec<f64> {
    matrix.to_dense(&MatrixParams::default()).unwrap().values().unwrap()
}

fn only(result: Result<Nested<Data>>) -> Vec<f64> {
    values(&result.unwrap().into_leaf().unwrap())
}

/// The values of each leaf, or none for one that is absent.
fn each(result: Result<Nested<Data>>) -> Vec<Vec<f64>> {
    result.unwrap().into_leaves().iter().map(|leaf| leaf.as_ref().map_or(Vec::new(), values)).collect()
}

fn inputs<const COUNT: usize>() -> [Module; COUNT] {
    std::array::from_fn(|_| Module::input())
}

fn booster(params: &str) -> Module {
    Module::booster(&params.parse().unwrap()).unwrap()
}

fn loss(params: &str) -> Module {
    Module::loss(&params.parse().unwrap()).unwrap()
}

fn linear(seed: u64, from: usize, to: usize) -> Module {
    Module::linear(&random(seed, from, to), Some(&random(seed + 100, 1, to))).unwrap()
}

fn tanh() -> Module {
    Module::activation(Activation::Tanh)
}

fn frozen(module: Module) -> Module {
    module.set_frozen(true).map(|()| module).unwrap()
}

/// Its inputs are a list, and its output is one node.
fn graph_of(edges: &[(&Module, &Module)], inputs: &[&Module], output: &Module) -> Graph {
    let graph = Graph::new();
    edges.iter().for_each(|(from, to)| graph.add_edge(from, to).unwrap());
    graph.set_input(Nested::list(inputs.iter().copied())).unwrap();
    graph.set_output(output).unwrap();
    graph
}

/// One node, with an input for each of its `arity`.
fn around(node: &Module, arity: usize) -> Graph {
    let inputs = Vec::from_iter((0..arity).map(|_| Module::input()));
    graph_of(&Vec::from_iter(inputs.iter().map(|input| (input, node))), &Vec::from_iter(&inputs), node)
}

fn try_trainer(graph: &Graph, data: &[Data], params: &str) -> Result<Trainer> {
    Trainer::new(graph, Nested::list(data), &params.parse()?)
}

fn trainer(graph: &Graph, data: &[Data], params: &str) -> Trainer {
    try_trainer(graph, data, params).unwrap()
}

/// Two boosters and a linear node, behind a subgraph, a propagation and a squared loss.
struct Mixed {
    graph: Graph,
    loss: Module,
    /// Features, the matrix and labels.
    data: Vec<Data>,
}

impl Mixed {
    fn new(rows: usize) -> Self {
        let ([x, s, y, given], sum, squash) = (inputs(), Module::add(), tanh());
        let first =
            booster("min_leaf_rows=2 max_leaves=4 learning_rate=0.8 subsample=0.8 seed=3").named("first").unwrap();
        let (second, mix) = (booster("outputs=2 min_leaf_rows=2 max_leaves=5 learning_rate=0.8"), linear(1, 2, 1));
        let tower = graph_of(&[(&given, &second), (&second, &squash), (&squash, &mix)], &[&given], &mix);
        let (spread, loss) = (Module::propagate(2, 0.4).unwrap(), loss("metrics=rmse,mae").named("loss").unwrap());
        let edges = [
            (&x, &first),
            (&x, &tower),
            (&first, &sum),
            (&tower, &sum),
            (&sum, &spread),
            (&s, &spread),
            (&spread, &loss),
            (&y, &loss),
        ];
        Self { graph: graph_of(&edges, &[&x, &s, &y], &spread), loss, data: Self::data(5, rows) }
    }

    fn data(seed: u64, rows: usize) -> Vec<Data> {
        let (x, noise) = (random(seed, rows, 3), values(&random(seed + 1, rows, 1)));
        let y = Vec::from_iter(array(&x).rows().into_iter().zip(noise).map(|(x, noise)| x[0] + x[1].abs() + noise));
        vec![x, random_sparse(seed + 2, rows, rows), column(&y)]
    }

    fn trained(self, rounds: usize) -> Self {
        trainer(&self.graph, &self.data, "").train(rounds).map(|()| self).unwrap()
    }

    fn bytes(&self) -> Vec<u8> {
        self.graph.to_bytes().unwrap()
    }
}

fn every(period: usize, place: usize, rows: usize) -> Vec<bool> {
    (0..rows).map(|row| row % period == place).collect()
}

fn not(mask: &[bool]) -> Vec<bool> {
    mask.iter().map(|flag| !flag).collect()
}
