//! The engine through its Rust API. One binary, as each takes a while to link.

mod binning;
mod common;
mod extremes;
mod generated_files;
mod model_file;
mod oracle;
mod params;
mod rank_gradients;
mod rank_metrics;
mod rank_training;
mod same_bits;
mod trees;
mod validation;
