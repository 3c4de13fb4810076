//! The 98 functions of LightGBM's `c_api.h`, which documents them. Each converts its arguments and makes one call.
//!
//! # Safety
//! Every pointer is null, which is an error unless the header allows it, or is as the header describes it: a handle
//! that is live, a string that ends in NUL, or an array of the length that comes with it.

mod boosters;
mod border;
mod datasets;
mod fields;
mod general;
mod inputs;
mod models;
mod predictions;
mod single_rows;
mod sparse_output;
mod streaming;
