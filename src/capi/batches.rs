//! Datasets from the caller's batches.

use std::ffi::{c_char, c_int, c_void};
use std::ptr::null;

use super::border::{borrow, borrow_optional, create, parse_params, slice};
use super::custom::required;
use super::group::group_or_alone;
use super::handles::{FerroDataset, FerroFrame, FerroGroup, FerroMatrix};
use crate::base::error::ensure;
use crate::frame::batches::{Fields, Frames, dataset_from};
use crate::{Batch, Batches, Matrix, Result};

/// Some rows, with what is known of each. Fields are as for the `ferro_dataset_set_` functions. One that is not given
/// has the length 0, in every batch.
#[repr(C)]
pub struct FerroBatch {
    /// The bytes of this struct, to which a later release may add fields.
    pub size: usize,
    /// The features, for `ferro_dataset_from_batches`.
    pub x: *const FerroMatrix,
    /// The features, for `ferro_dataset_from_frames`.
    pub frame: *const FerroFrame,
    /// One or several for each row.
    pub labels: *const f32,
    /// The length of `labels`.
    pub labels_len: usize,
    /// One for each row.
    pub weights: *const f32,
    /// The length of `weights`.
    pub weights_len: usize,
    /// One for each row and output.
    pub base_scores: *const f64,
    /// The length of `base_scores`.
    pub base_scores_len: usize,
    /// One for each row. A query's rows must follow each other, but may lie in several batches.
    pub query_ids: *const u64,
    /// The length of `query_ids`.
    pub query_ids_len: usize,
    /// One for each row.
    pub positions: *const u32,
    /// The length of `positions`.
    pub positions_len: usize,
}

/// Fills in `batch`, which is zeros but for its size, or leaves it so if the pass has no more. `index` counts the
/// batches of a pass, so 0 means to start over. What it gives must stay valid until it is called again, or the dataset
/// call returns.
///
/// It runs on the thread of that call, and must not throw or jump out. It returns 0, or anything else to fail the call
/// with FERRO_ERROR_CALLBACK.
pub type FerroNextBatch =
    Option<unsafe extern "C" fn(index: usize, batch: *mut FerroBatch, user_data: *mut c_void) -> c_int>;

/// The dataset that all the rows would make at once, from matrices that are never in memory together.
///
/// It makes three passes, or two with a `reference`. Each must have the same rows, however they are cut. With the
/// parameter `cache_dir`, the bins go to disk. Unless `group` is NULL, the result is this worker's shard, as from
/// `ferro_dataset_builder_for_shard`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_from_batches(
    next: FerroNextBatch,
    user_data: *mut c_void,
    reference: *const FerroDataset,
    group: *const FerroGroup,
    params: *const c_char,
    out: *mut *mut FerroDataset,
) -> c_int {
    // SAFETY: the rules, and the caller vouches for the callback.
    unsafe {
        create(out, || {
            let group = group_or_alone(group)?;
            let params = group.share_failure(parse_params(params))?;
            let reference = borrow_optional(reference, "reference")?;
            FerroDataset::from_batches(&mut Source::new(next, user_data)?, reference, &group, &params)
        })
    }
}

/// Like `ferro_dataset_from_batches`, for frames with the same columns, as `ferro_frame_to_dataset` would bin them all.
///
/// Without a `reference` it makes one more pass, so that a category has one code in every batch and on every worker.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_from_frames(
    next: FerroNextBatch,
    user_data: *mut c_void,
    reference: *const FerroDataset,
    group: *const FerroGroup,
    params: *const c_char,
    out: *mut *mut FerroDataset,
) -> c_int {
    // SAFETY: the rules, and the caller vouches for the callback.
    unsafe {
        create(out, || {
            let group = group_or_alone(group)?;
            let params = group.share_failure(parse_params(params))?;
            dataset_from(&mut Source::new(next, user_data)?, borrow_optional(reference, "reference")?, &group, &params)
        })
    }
}

struct Source {
    next: unsafe extern "C" fn(usize, *mut FerroBatch, *mut c_void) -> c_int,
    user_data: *mut c_void,
}

impl Source {
    /// `next` must be safe to call with `user_data`, and keep its promises, for as long as the source lives.
    unsafe fn new(next: FerroNextBatch, user_data: *mut c_void) -> Result<Self> {
        Ok(Self { next: required(next, "next")?, user_data })
    }

    fn for_each(&self, mut visit: impl FnMut(&FerroBatch, &Borrowed) -> Result<()>) -> Result<()> {
        for index in 0.. {
            // SAFETY: every field is a pointer or a length, of which zero is a value.
            let mut batch = FerroBatch { size: size_of::<FerroBatch>(), ..unsafe { std::mem::zeroed() } };
            // SAFETY: `new` demands it.
            let status = unsafe { (self.next)(index, &raw mut batch, self.user_data) };
            ensure!(status == 0, Callback, "batch {index} could not be read: its callback returned {status}");
            if (batch.x, batch.frame) == (null(), null()) {
                break;
            }
            // SAFETY: the arrays stay valid until the callback is called again.
            visit(&batch, &unsafe { Borrowed::from(&batch)? })?;
        }
        Ok(())
    }
}

impl Batches for Source {
    fn pass(&mut self, visit: &mut dyn FnMut(Batch<'_>) -> Result<()>) -> Result<()> {
        // SAFETY: the matrix stays valid until the callback is called again.
        self.for_each(|batch, fields| visit(fields.with(unsafe { borrow(batch.x, "batch->x")? })))
    }
}

impl Frames for Source {
    fn pass(&mut self, visit: &mut dyn FnMut(&FerroFrame, &dyn Fields) -> Result<()>) -> Result<()> {
        // SAFETY: the frame stays valid until the callback is called again.
        self.for_each(|batch, fields| visit(unsafe { borrow(batch.frame, "batch->frame")? }, fields))
    }
}

/// The fields of a `FerroBatch`.
struct Borrowed<'a> {
    labels: &'a [f32],
    weights: &'a [f32],
    base_scores: &'a [f64],
    query_ids: &'a [u64],
    positions: &'a [u32],
}

impl<'a> Borrowed<'a> {
    /// Each array must have the length given with it.
    unsafe fn from(batch: &'a FerroBatch) -> Result<Self> {
        // SAFETY: the same demands.
        unsafe {
            Ok(Self {
                labels: slice(batch.labels, batch.labels_len, "batch->labels")?,
                weights: slice(batch.weights, batch.weights_len, "batch->weights")?,
                base_scores: slice(batch.base_scores, batch.base_scores_len, "batch->base_scores")?,
                query_ids: slice(batch.query_ids, batch.query_ids_len, "batch->query_ids")?,
                positions: slice(batch.positions, batch.positions_len, "batch->positions")?,
            })
        }
    }
}

impl Fields for Borrowed<'_> {
    fn with<'a>(&'a self, x: &'a Matrix<'a>) -> Batch<'a> {
        let Self { labels, weights, base_scores, query_ids, positions } = *self;
        Batch { x, labels, weights, base_scores, query_ids, positions }
    }
}
