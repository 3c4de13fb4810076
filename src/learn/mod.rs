//! One tree from one round's gradients.

mod blocks;
mod column_ops;
mod cursor;
mod evaluate;
mod frontier;
mod grow;
mod grown;
mod histogram;
mod learner;
mod outputs;
mod partition;
mod prune;
mod quantize;
mod replay;
mod split;

pub use self::column_ops::{BinSums, Histogram};
pub(crate) use self::grown::{GrownTree, bounded};
pub(crate) use self::learner::{RowFilter, TreeLearner, TreeTask};
pub use self::partition::{NodeSplit, RowPartitioner, run_offsets};
pub(crate) use self::replay::*;
