//! `FerroPartitioner`.

use std::ffi::c_int;

use super::bin_column::FerroBinRule;
use super::border::{answer, borrow, borrow_mut, create, fill, free, slice, slice_mut};
use super::handles::{FerroDataset, FerroPartitioner};
use super::status::guard;
use crate::{NodeSplit, Result, run_offsets};

/// A split of one node.
#[repr(C)]
pub struct FerroNodeSplit {
    /// The leaf to split.
    pub node: usize,
    /// The feature to split on.
    pub feature: usize,
    /// Which of its bins go left.
    pub rule: FerroBinRule,
}

/// The first and second derivative of a row's loss.
#[repr(C)]
pub struct FerroGradientPair {
    /// The first derivative.
    pub gradient: f32,
    /// The second derivative.
    pub hessian: f32,
}

/// A partitioner for `rows` rows, the first of which has the global number `first_row`. All start in node 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_partitioner_new(
    rows: usize,
    first_row: usize,
    out: *mut *mut FerroPartitioner,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || FerroPartitioner::new(rows, first_row)) }
}

/// Splits some leaves by their rows' bins in a page of `dataset`, which must hold the partitioner's rows.
///
/// Each split, in turn, numbers its left and its right child with the next two unused node numbers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_partitioner_apply(
    partitioner: *mut FerroPartitioner,
    dataset: *const FerroDataset,
    page: usize,
    splits: *const FerroNodeSplit,
    n_splits: usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let (partitioner, page) = (borrow_mut(partitioner, "partitioner")?, borrow(dataset, "dataset")?.page(page)?);
        let convert = |&FerroNodeSplit { node, feature, ref rule }| {
            Ok(NodeSplit { node, feature, rule: rule.to_rule()?, missing_left: rule.missing_left != 0 })
        };
        partitioner.apply(page, &slice(splits, n_splits, "splits")?.iter().map(convert).collect::<Result<Vec<_>>>()?)
    })
}

/// The number of nodes so far.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_partitioner_nodes(partitioner: *const FerroPartitioner, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(partitioner, "partitioner")?.nodes())) }
}

/// The global numbers of the rows in `node`, in increasing order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_partitioner_node_rows(
    partitioner: *const FerroPartitioner,
    node: usize,
    out: *mut usize,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { fill(&borrow(partitioner, "partitioner")?.node_rows(node)?, out, capacity, needed) })
}

/// Writes each of the partitioner's rows' leaves into `positions`, at the row's global number.
///
/// `hessians` holds the same number of values, one for each output, for each element of `positions`, row by row. A row
/// whose hessians are all 0 was left out by sampling, and gets `~leaf`, which is negative.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_partitioner_leaf_positions(
    partitioner: *const FerroPartitioner,
    hessians: *const f32,
    n_hessians: usize,
    positions: *mut i64,
    n_positions: usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let (partitioner, hessians) = (borrow(partitioner, "partitioner")?, slice(hessians, n_hessians, "hessians")?);
        partitioner.leaf_positions(hessians, |&hessian| hessian, slice_mut(positions, n_positions, "positions")?)
    })
}

/// Like `ferro_partitioner_leaf_positions`, with the hessians in gradient pairs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_partitioner_leaf_positions_from_pairs(
    partitioner: *const FerroPartitioner,
    pairs: *const FerroGradientPair,
    n_pairs: usize,
    positions: *mut i64,
    n_positions: usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let (partitioner, pairs) = (borrow(partitioner, "partitioner")?, slice(pairs, n_pairs, "pairs")?);
        partitioner.leaf_positions(pairs, |pair| pair.hessian, slice_mut(positions, n_positions, "positions")?)
    })
}

/// Run-length encodes sorted leaf positions: where each leaf's rows start, and then where the last one's end.
///
/// Rows that were left out sort first, and the offsets start after them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_partitioner_run_offsets(
    sorted_positions: *const i64,
    len: usize,
    out: *mut usize,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { fill(&run_offsets(slice(sorted_positions, len, "sorted_positions")?)?, out, capacity, needed) })
}

/// Frees the partitioner.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_partitioner_free(partitioner: *mut FerroPartitioner) {
    // SAFETY: the rules.
    unsafe { free(partitioner) }
}
