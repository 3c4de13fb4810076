//! The built-in operations.

mod activation;
mod combine;
mod gather;
mod linear;
mod propagate;

use ndarray::{ArrayView2, ArrayViewMut2};
use serde::{Deserialize, Serialize};

pub use self::activation::Activation;
use self::combine::{Add, Concat, Dot, Mul};
use self::gather::Gather;
use self::linear::Linear;
use self::propagate::Propagate;
use super::value::{array_of, spell, zeros};
use super::{Module, Operation};
use crate::base::error::ensure;
use crate::base::limits::MAX_PROPAGATION_STEPS;
use crate::{Matrix, Result};

/// A built-in operation, as it is stored. New ones go last.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Builtin {
    Linear,
    Activation(Activation),
    Add,
    Mul,
    Concat,
    Dot,
    Gather,
    Propagate { steps: usize, alpha: f64 },
}

impl Builtin {
    pub fn operation(self) -> Box<dyn Operation> {
        match self {
            Self::Linear => Box::new(Linear),
            Self::Activation(function) => Box::new(function),
            Self::Add => Box::new(Add),
            Self::Mul => Box::new(Mul),
            Self::Concat => Box::new(Concat),
            Self::Dot => Box::new(Dot),
            Self::Gather => Box::new(Gather),
            Self::Propagate { steps, alpha } => Box::new(Propagate { steps, alpha }),
        }
    }

    /// Refuses its settings, or parameters of these `shapes`, if it can't work with them.
    pub fn check(self, shapes: &[[usize; 2]]) -> Result<()> {
        match (self, shapes) {
            (Self::Linear, &[[_, cols], bias]) => {
                ensure!(bias == [1, cols], Shape, "the bias is {}, but must be 1 x {cols}", spell(bias));
            }
            (Self::Propagate { steps, alpha }, []) => {
                let limit = MAX_PROPAGATION_STEPS;
                ensure!((1..=limit).contains(&steps), Value, "propagate takes 1 to {limit} steps, not {steps}");
                ensure!((0.0..=1.0).contains(&alpha), Value, "alpha is {alpha}; it must be from 0 to 1");
            }
            _ => ensure!(
                shapes.is_empty() && !matches!(self, Self::Linear),
                Shape,
                "it can't have {} parameters",
                shapes.len()
            ),
        }
        Ok(())
    }
}

impl Module {
    /// X · `weights` + `bias`, where X may be sparse. The bias is one row, and starts as 0 if there is none.
    pub fn linear(weights: &Matrix, bias: Option<&Matrix>) -> Result<Self> {
        let bias = bias.map_or_else(|| zeros([1, weights.cols()]), array_of)?;
        Builtin::Linear.check(&[weights.shape(), bias.dim().into()])?;
        Self::builtin(Builtin::Linear).starting_from(vec![array_of(weights)?, bias])
    }

    /// A function of each value.
    pub fn activation(function: Activation) -> Self {
        Self::builtin(Builtin::Activation(function))
    }

    /// The sum of two or more inputs of one shape.
    pub fn add() -> Self {
        Self::builtin(Builtin::Add)
    }

    /// Their product, value by value.
    pub fn mul() -> Self {
        Self::builtin(Builtin::Mul)
    }

    /// The columns of its inputs, side by side.
    pub fn concat() -> Self {
        Self::builtin(Builtin::Concat)
    }

    /// One column: the inner product of each row of one input with that row of another.
    pub fn dot() -> Self {
        Self::builtin(Builtin::Dot)
    }

    /// The rows of its first input that its second, one column of whole numbers, lists.
    pub fn gather() -> Self {
        Self::builtin(Builtin::Gather)
    }

    /// From inputs X and S: Z = X, and then `steps` times Z = (1 - `alpha`) · S · Z + `alpha` · X.
    ///
    /// S need not be square if there is one step and `alpha` is 0.
    pub fn propagate(steps: usize, alpha: f64) -> Result<Self> {
        let builtin = Builtin::Propagate { steps, alpha };
        builtin.check(&[]).map(|()| Self::builtin(builtin))
    }
}

fn flat(values: ArrayView2<'_, f64>) -> &[f64] {
    values.to_slice().expect("a graph's arrays are row-major")
}

fn flat_mut(values: ArrayViewMut2<'_, f64>) -> &mut [f64] {
    values.into_slice().expect("a graph's arrays are row-major")
}

/// None if there are no columns.
fn rows_of(values: ArrayView2<'_, f64>) -> impl Iterator<Item = &[f64]> {
    flat(values).chunks_exact(values.ncols().max(1))
}
