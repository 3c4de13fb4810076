//! One tree from one round's gradients.

mod blocks;
mod column_ops;
mod cursor;
mod evaluate;
mod frontier;
mod grow;
mod grown;
mod histogram;
mod partition;
mod quantize;
mod split;

pub(crate) use self::blocks::PagedRows;
pub use self::column_ops::{BinSums, Histogram};
pub(crate) use self::grow::{RowFilter, TreeLearner};
pub(crate) use self::grown::GrownTree;
pub use self::partition::{NodeSplit, RowPartitioner, run_offsets};
