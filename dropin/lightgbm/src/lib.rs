//! LightGBM 4.7.0's C API, translated to ferroboost. docs/drop-in-lightgbm.md lists what differs.
//!
//! Each module uses only those above it, and all `unsafe` is in [`api`], [`network`] and [`log`].

mod log;

mod random;

mod config;

mod network;

mod data;

mod model;

mod booster;

mod api;
