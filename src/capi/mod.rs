//! The C API: one file a handle, and no logic. The `///` comments become the header.
//!
//! "The rules" in the safety comments are those of `preamble.h`, which the caller vouches for.

mod border;
/// cbindgen:ignore
mod handles;

// In the order of the header.
mod status;

mod matrix;

mod dataset;

mod booster;

mod model;

mod bin_mapper;

mod bin_column;

mod histogram;

mod partitioner;

mod rank;
