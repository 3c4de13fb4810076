//! `FerroOrderedBins`.

use std::ffi::c_int;

use super::border::{answer, borrow, borrow_mut, create, free, optional_slice, slice};
use super::handles::{FerroBinColumn, FerroHistogram, FerroOrderedBins};

/// The entries of `column`, its rows outside the default bin, all in the root, which is node 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_ordered_bins_new(
    column: *const FerroBinColumn,
    out: *mut *mut FerroOrderedBins,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || FerroOrderedBins::new(borrow(column, "column")?, None)) }
}

/// Like `ferro_ordered_bins_new`, for the listed rows alone. Repeats count once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_ordered_bins_of_rows(
    column: *const FerroBinColumn,
    rows: *const u32,
    n_rows: usize,
    out: *mut *mut FerroOrderedBins,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || FerroOrderedBins::new(borrow(column, "column")?, Some(slice(rows, n_rows, "rows")?))) }
}

/// Regroups the entries of `leaf`: those of the listed rows go to its left child, and the rest to its right one. The
/// children get the next two unused node numbers, and `out` receives the left one's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_ordered_bins_split(
    ordered: *mut FerroOrderedBins,
    leaf: usize,
    left_rows: *const u32,
    n_left: usize,
    out: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || borrow_mut(ordered, "ordered")?.split(leaf, slice(left_rows, n_left, "left_rows")?)) }
}

/// The number of nodes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_ordered_bins_nodes(ordered: *const FerroOrderedBins, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(ordered, "ordered")?.nodes())) }
}

/// How many rows of `node` are outside the default bin.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_ordered_bins_non_zeros(
    ordered: *const FerroOrderedBins,
    node: usize,
    out: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || borrow(ordered, "ordered")?.non_zeros(node)) }
}

/// Like `ferro_histogram_new`, for the entries of `node`. The default bin is empty until `ferro_histogram_complete`
/// fills it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_histogram_of_node(
    ordered: *const FerroOrderedBins,
    node: usize,
    gradients: *const f32,
    hessians: *const f32,
    len: usize,
    bound: f32,
    out: *mut *mut FerroHistogram,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        create(out, || {
            let (gradients, hessians) =
                (slice(gradients, len, "gradients")?, optional_slice(hessians, len, "hessians")?);
            borrow(ordered, "ordered")?.histogram(node, gradients, hessians, (bound != 0.0).then_some(bound))
        })
    }
}

/// Frees the ordered bins.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_ordered_bins_free(ordered: *mut FerroOrderedBins) {
    // SAFETY: the rules.
    unsafe { free(ordered) }
}
