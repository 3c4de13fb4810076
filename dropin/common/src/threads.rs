//! How many threads a peer's caller means.

use ferroboost::limits::MAX_THREADS;

/// The engine's `threads` for a count that is left to OpenMP unless it is above 0. Schedulers such as joblib and Dask
/// share out a machine's cores by setting `OMP_NUM_THREADS`.
pub fn threads(asked: i64) -> usize {
    let of_openmp = || std::env::var("OMP_NUM_THREADS").ok()?.split(',').next()?.trim().parse().ok();
    usize::try_from(asked).ok().filter(|&count| count > 0).or_else(of_openmp).unwrap_or(0).min(MAX_THREADS)
}
