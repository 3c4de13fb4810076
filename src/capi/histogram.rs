//! `FerroHistogram`.

use std::ffi::c_int;

use super::border::{borrow, borrow_mut, create, fill, free, optional_slice, slice};
use super::handles::{FerroBinColumn, FerroHistogram};
use super::shared_column::FerroBinRange;
use super::status::guard;
use crate::{BinSums, Result};

/// The totals of the rows in one bin.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FerroBinSums {
    /// The sum of their gradients.
    pub gradient: f64,
    /// The sum of their hessians.
    pub hessian: f64,
    /// Their number.
    pub rows: i64,
}

/// The histogram of all the rows of `column`.
///
/// `gradients` and `hessians` have `len` values, one for each row of the column; if `hessians` is NULL, each is 1.
/// Values are rounded to about 2^-32 of `bound`, which no magnitude may exceed; 0 takes the greatest. The sums are
/// then exact, so histograms add and subtract if they were made with the same bound, or from the same values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_histogram_new(
    column: *const FerroBinColumn,
    gradients: *const f32,
    hessians: *const f32,
    len: usize,
    bound: f32,
    out: *mut *mut FerroHistogram,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || sum_rows(column, None, gradients, hessians, len, bound)) }
}

/// Like `ferro_histogram_new`, for the listed rows alone. `len` is still the number of rows in the column.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_histogram_of_rows(
    column: *const FerroBinColumn,
    rows: *const u32,
    n_rows: usize,
    gradients: *const f32,
    hessians: *const f32,
    len: usize,
    bound: f32,
    out: *mut *mut FerroHistogram,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || sum_rows(column, Some(slice(rows, n_rows, "rows")?), gradients, hessians, len, bound)) }
}

unsafe fn sum_rows(
    column: *const FerroBinColumn,
    rows: Option<&[u32]>,
    gradients: *const f32,
    hessians: *const f32,
    len: usize,
    bound: f32,
) -> Result<FerroHistogram> {
    // SAFETY: the rules.
    let (column, gradients, hessians) = unsafe {
        (borrow(column, "column")?, slice(gradients, len, "gradients")?, optional_slice(hessians, len, "hessians")?)
    };
    column.histogram(rows, gradients, hessians, (bound != 0.0).then_some(bound))
}

/// The sums of each bin.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_histogram_bins(
    histogram: *const FerroHistogram,
    out: *mut FerroBinSums,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let bins = borrow(histogram, "histogram")?.bins().into_iter();
        let bins = bins.map(|BinSums { gradient, hessian, rows }| FerroBinSums { gradient, hessian, rows });
        fill(&Vec::from_iter(bins), out, capacity, needed)
    })
}

/// Adds `other` to `histogram`, as when workers combine their rows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_histogram_add(histogram: *mut FerroHistogram, other: *const FerroHistogram) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        // Copied first, as the two may be the same handle.
        let other = borrow(other, "other")?.clone();
        borrow_mut(histogram, "histogram")?.add(&other)
    })
}

/// Subtracts `other` from `histogram`, as when a child is taken from its parent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_histogram_subtract(
    histogram: *mut FerroHistogram,
    other: *const FerroHistogram,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        // Copied first, as the two may be the same handle.
        let other = borrow(other, "other")?.clone();
        borrow_mut(histogram, "histogram")?.subtract(&other)
    })
}

/// Gives `bin` all that `whole` has and the other bins lack. `whole` is any column's histogram of the same rows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_histogram_complete(
    histogram: *mut FerroHistogram,
    bin: usize,
    whole: *const FerroHistogram,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        // Copied first, as the two may be the same handle.
        let whole = borrow(whole, "whole")?.clone();
        borrow_mut(histogram, "histogram")?.complete(bin, &whole)
    })
}

/// The histogram of one feature, from that of the column which it shares.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_histogram_of_feature(
    histogram: *const FerroHistogram,
    range: *const FerroBinRange,
    out: *mut *mut FerroHistogram,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || borrow(histogram, "histogram")?.of_feature(borrow(range, "range")?.to_range())) }
}

/// Frees the histogram.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_histogram_free(histogram: *mut FerroHistogram) {
    // SAFETY: the rules.
    unsafe { free(histogram) }
}
