//! Stored graphs, run on inputs of the shapes that the one among the fixtures takes.

#![no_main]

use ferroboost::graph::{Graph, ModuleTypes, Nested};
use ferroboost::ndarray::{Array2, array};
use ferroboost::{Matrix, Result};
use ferroboost_fuzz::resealed;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(run(bytes)));

fn run(bytes: &[u8]) -> Result<()> {
    let graph = Graph::from_bytes(&resealed(bytes), &ModuleTypes::default())?;
    Graph::from_bytes(&graph.to_bytes()?, &ModuleTypes::default()).expect("what is written can be read");
    let _ = (graph.print(), graph.to_dot());
    let (x, y) = (Array2::from_shape_fn((6, 3), |(row, col)| row as f64 - col as f64), Array2::<f64>::ones((6, 1)));
    let links = Matrix::csr(6, &[0, 1, 2, 3, 4, 5, 6], &[1, 2, 3, 4, 5, 0], &[0.5; 6])?;
    let (indices, known) = (array![[5.0], [0.0], [5.0]], array![[0.5], [1.0], [1.5]]);
    let [x, y, indices, known] = [&x, &y, &indices, &known].map(|it| Matrix::from(it.view()));
    graph.set_threads(1)?;
    graph.forward(Nested::list([Nested::list([&x, &links, &y]), (&indices).into(), (&known).into()]))?;
    graph.backward(Nested::Absent).map(drop)
}
