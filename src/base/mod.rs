//! What the other folders need: errors, parameters, link functions, draws, exact sums, memory, files and threads.

pub(crate) mod buffer;
pub(crate) mod cache;
pub(crate) mod envelope;
pub(crate) mod error;
pub(crate) mod exact_sum;
pub(crate) mod files;
pub mod limits;
pub(crate) mod link;
pub(crate) mod lists;
pub(crate) mod metric_name;
pub(crate) mod param_syntax;
pub(crate) mod params;
pub(crate) mod random;
pub(crate) mod team;
pub(crate) mod workers;
