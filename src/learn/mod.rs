//! One tree from one round's gradients.

pub(crate) mod backend;
mod blocks;
mod builder;
mod column_ops;
mod cursor;
mod evaluate;
mod frontier;
mod grow;
mod grown;
mod histogram;
mod host;
pub(crate) mod importance;
mod learner;
mod outputs;
mod partition;
mod prune;
pub(crate) mod quantize;
mod replay;
mod short;
pub(crate) mod split;

pub(crate) use self::builder::{Costs, TreeBuilder, TreeTask};
pub use self::column_ops::{BinSums, Histogram};
pub(crate) use self::grown::{GrownTree, bounded};
pub(crate) use self::learner::{RowFilter, TreeLearner};
pub use self::partition::{NodeSplit, RowPartitioner, run_offsets};
pub(crate) use self::replay::*;
