//! Gradient-boosted trees that train fast and give the same model, byte for byte, on every machine.
//!
//! ```
//! use ferroboost::{Booster, Dataset, Matrix, Params, PredictParams};
//! use ndarray::Array2;
//!
//! let x = Array2::from_shape_fn((200, 2), |(row, col)| ((row * (col + 3)) % 10) as f32);
//! let labels: Vec<f32> = x.column(0).iter().map(|&value| f32::from(value > 4.0)).collect();
//! let params: Params = "objective=logistic learning_rate=0.3".parse()?;
//!
//! let mut train = Dataset::new(&Matrix::from(x.view()), &params)?;
//! train.set_labels(&labels)?;
//! let mut booster = Booster::new(&train, &params)?;
//! booster.train(20)?;
//!
//! let probabilities = booster.model().predict(&x.view().into(), &PredictParams::default())?;
//! assert!(probabilities.iter().zip(labels).all(|(&p, label)| (p > 0.5) == (label == 1.0)));
//! # Ok::<(), ferroboost::Error>(())
//! ```
//!
//! Items that these pages don't show serve the command and the drop-ins, and may change in any release.

// Each module uses only those above it.
mod base;

mod simd;

mod gpu;

pub mod matrix;

pub mod collective;

mod binning;

mod dataset;

mod objective;

mod metric;

mod model;

mod explain;

mod predict;

mod learn;

mod cuda;

mod boost;

mod frame;

pub mod graph;

pub mod io;

mod capi;

#[doc(hidden)]
pub mod internals;

#[cfg(test)]
mod testing;

pub use ndarray;

pub use crate::base::error::{Error, Result};
pub use crate::base::limits;
pub use crate::base::link::Link;
pub use crate::base::metric_name::{Metric, RankMetric};
pub use crate::base::param_syntax::ParamInfo;
pub use crate::base::params::*;
pub use crate::binning::*;
pub use crate::boost::*;
pub use crate::dataset::*;
pub use crate::learn::{BinSums, Histogram, NodeSplit, RowPartitioner, run_offsets};
pub use crate::matrix::{Element, Index, Matrix};
pub use crate::model::formats::Format;
pub use crate::model::{Cover, Forest, Formula, Leaves, Node, Origin, Reading, Rule, Split, Tree};
pub use crate::model::{DumpStyle, Importance, Summary};
pub use crate::objective::GradientPair;
pub use crate::objective::rank::{PositionBias, QueryGradients, RankedQuery, Ratios, map_prefix_sums, update_ratios};
pub use crate::predict::Model;
