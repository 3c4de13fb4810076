//! The exported functions, which only convert. XGBoost's `c_api.h` describes them.
//!
//! "The rules" in the safety comments are that header's, which the caller vouches for: each pointer is null, or is a
//! live handle, a string that ends in NUL, or memory of the stated size.

mod booster;
mod border;
mod categories;
mod cluster;
mod cuda;
mod info;
mod inspection;
mod iterators;
mod library;
mod matrix;
mod persistence;
mod prediction;
mod returned;
mod training;
