//! Boosters as nodes of a differentiable graph. See docs/graph.md.
//!
//! ```
//! use ferroboost::Matrix;
//! use ferroboost::graph::{Graph, Module, Nested, Trainer, TrainerParams};
//! use ndarray::Array2;
//!
//! // Two boosters, each on features of its own, whose scores add up.
//! let params = "learning_rate=0.5 min_leaf_rows=1".parse()?;
//! let (first, second, sum) = (Module::booster(&params)?, Module::booster(&params)?, Module::add());
//! let (labels, loss) = (Module::input(), Module::loss(&"objective=squared_error".parse()?)?);
//! let graph = Graph::new();
//! for (from, to) in [(&first, &sum), (&second, &sum), (&sum, &loss), (&labels, &loss)] {
//!     graph.add_edge(from, to)?;
//! }
//! graph.set_input(Nested::fields([("a", &first), ("b", &second), ("y", &labels)]))?;
//! graph.set_output(&sum)?;
//!
//! let column = |value: fn(usize) -> usize| Matrix::from(Array2::from_shape_fn((60, 1), |(row, _)| value(row) as f64));
//! let (a, b, y) = (column(|row| row % 3), column(|row| row % 4), column(|row| row % 3 + row % 4));
//! let data = Nested::fields([("a", &a), ("b", &b), ("y", &y)]);
//! Trainer::new(&graph, data, &TrainerParams::default())?.train(50)?;
//!
//! let scores = graph.predict(Nested::fields([("a", &a), ("b", &b)]))?.into_leaf()?.values::<f64>()?;
//! assert!(scores.iter().zip(y.values::<f64>()?).all(|(score, label)| (score - label).abs() < 0.01));
//! # Ok::<(), ferroboost::Error>(())
//! ```
//!
//! A graph's `wiring` is flattened into a `plan` of steps, over which a `pass` runs forwards and backwards. A module's
//! state is locked only to copy or replace it, never while a step runs, so no callback can deadlock.

mod booster;
mod bound_loss;
mod handle;
mod keys;
mod loss;
mod module;
mod nested;
mod nesting_json;
mod nodes;
mod operation;
mod parameter;
mod pass;
mod plan;
mod running;
mod show;
mod stored;
mod train;
mod value;
mod wiring;

pub use self::handle::Graph;
pub use self::module::Module;
pub use self::nested::Nested;
pub use self::nodes::Activation;
pub use self::operation::{Call, Operation, Wanted};
pub use self::parameter::Parameter;
pub use self::stored::ModuleTypes;
pub use self::train::{Optimizer, Trainer, TrainerParams};
use crate::base::error::ensure;
use crate::base::limits::MAX_GRAPH_NAME_BYTES;
use crate::{Error, Result};

/// Puts a `place` before the message of `error`. Data that can't be used is a value error in a graph.
fn within(place: &str, error: Error) -> Error {
    let kind = match error {
        Error::Argument(_) => Error::Argument,
        Error::Parameter(_) => Error::Parameter,
        Error::Data(_) | Error::Row { .. } | Error::Value(_) => Error::Value,
        Error::Format(_) => Error::Format,
        Error::Unsupported(_) => Error::Unsupported,
        Error::Resources(_) => Error::Resources,
        Error::Type(_) => Error::Type,
        Error::Shape(_) => Error::Shape,
        Error::Pattern(_) => Error::Pattern,
        Error::Graph(_) => Error::Graph,
        Error::State(_) => Error::State,
        Error::Callback(_) => Error::Callback,
        _ => return error,
    };
    kind(format!("{place}: {error}"))
}

/// Refuses the name of a `noun` that would not fit on a line.
fn check_name(name: &str, noun: &str) -> Result<()> {
    let (len, limit) = (name.len(), MAX_GRAPH_NAME_BYTES);
    ensure!(len <= limit, Argument, "the name of a {noun} has {len} bytes; the limit is {limit}");
    ensure!(!name.contains(char::is_control), Argument, "the {noun} name {name:?} holds a control character");
    Ok(())
}
