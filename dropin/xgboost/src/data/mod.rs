//! XGBoost's `DMatrix`: the ways that data comes in, and what is kept of it.

pub mod array;
pub mod binary;
pub mod bins;
pub mod categories;
pub mod features;
pub mod info;
pub mod iterator;
pub mod matrix;
pub mod quantile;
pub mod rows;
pub mod shard;
pub mod source;
pub mod text;
