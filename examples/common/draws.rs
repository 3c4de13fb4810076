//! Random numbers that any language can reproduce.

use std::f64::consts::TAU;

use ferroboost::ndarray::Array2;

/// SplitMix64 from `state`, as numbers from 0 to 1.
pub fn uniform(mut state: u64) -> impl FnMut() -> f64 {
    move || {
        state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (state ^ (state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((bits ^ (bits >> 31)) >> 11) as f64 / (1u64 << 53) as f64
    }
}

/// A standard normal number from each pair of those.
pub fn normal(state: u64) -> impl FnMut() -> f64 {
    let mut next = uniform(state);
    move || (-2.0 * libm::log(1.0 - next())).sqrt() * libm::cos(TAU * next())
}

/// Numbers from -1 to 1, row by row.
pub fn features(state: u64, rows: usize, cols: usize) -> Array2<f64> {
    let mut next = uniform(state);
    Array2::from_shape_simple_fn((rows, cols), || 2.0 * next() - 1.0)
}
