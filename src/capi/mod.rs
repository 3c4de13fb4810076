//! The C API: one file a handle, and no logic. The `///` comments become the header.
//!
//! "The rules" in the safety comments are those of `preamble.h`, which the caller vouches for.

/// cbindgen:ignore
mod arrow_abi;
mod arrow_columns;
pub(crate) mod arrow_numbers;
#[expect(missing_docs, clippy::missing_safety_doc, reason = "it is public only to the drop-ins, and has one rule")]
pub(crate) mod border;
/// cbindgen:ignore
mod handles;

// In the order of the header.
pub(crate) mod status;

mod matrix;

mod matrix_formats;

mod matrix_algebra;

mod dataset;

mod dataset_copies;

mod dataset_builder;

mod frame;

mod batches;

mod group;

mod booster;

mod curves;

mod stopping;

mod custom;

mod checkpoint;

mod continuation;

mod cross_validation;

mod model;

mod combine;

mod inspect;

mod explain;

mod bin_mapper;

mod bin_column;

mod shared_column;

mod histogram;

mod ordered_bins;

mod partitioner;

mod rank;

mod module;

mod module_custom;

mod graph;
mod graph_nesting;

mod graph_trainer;
