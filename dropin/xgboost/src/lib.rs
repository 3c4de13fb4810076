//! XGBoost 3.4.1's C API, translated to the ferroboost engine. docs/drop-in.md lists the differences.

// Each module uses only those above it.
mod config;

mod log;

mod data;

mod cluster;

mod learner;

mod api;
