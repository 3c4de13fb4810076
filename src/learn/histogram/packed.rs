//! The cell that the histogram kernel adds to: a row count, a gradient and a hessian in one `u64`, so that one
//! addition updates all three.
//!
//! ```text
//!  63      54 53               26 25             0
//! [ rows: 10 |  gradient: 28, ±  |  hessian: 26  ]
//! ```
//!
//! A batch of rows may fill three quarters of each lane. A cell past the remaining quarter is drained
//! into 64-bit sums before the next batch, so no lane ever overflows.

use std::ops::Range;

use super::Lanes;

pub(super) const BATCH_ROWS: usize = 768;
/// Cells are drained this many at a time, so a column with one heavy bin does not pay for all its bins.
pub(super) const RUN_BINS: usize = 32;

/// A batch fits the lanes if its mean gradient magnitude is at most 2 to this power...
pub(crate) const NARROW_GRADIENT_BITS: u32 = 17;
/// ...and its mean hessian at most 2 to this one.
pub(crate) const NARROW_HESSIAN_BITS: u32 = 16;
/// Greater values are cut into limbs of this many bits, each summed in its own pass.
pub(crate) const LIMB_BITS: u32 = 16;

const GRADIENT_SHIFT: u32 = 26;
const GRADIENT_BITS: u32 = 28;
const ROWS_SHIFT: u32 = GRADIENT_SHIFT + GRADIENT_BITS;

/// The gradient starts in the middle of its lane's first quarter, so one mask finds it too far out on either side.
const EMPTY_CELL: u64 = 1 << (ROWS_SHIFT - 3);

/// One column's cells. The padding keeps the same bin of different columns out of the same cache set.
#[derive(Clone)]
#[repr(C, align(64))]
pub(super) struct Table {
    pub cells: [u64; 256],
    padding: [u64; 8],
}

/// The word that adds one row to a cell.
#[inline(always)]
pub(super) fn pack(gradient: i64, hessian: i64) -> u64 {
    ((gradient << GRADIENT_SHIFT).wrapping_add(hessian) as u64).wrapping_add(1 << ROWS_SHIFT)
}

/// The number of limbs that a batch with these sums of magnitudes must be cut into.
#[inline(always)]
pub(super) fn limbs_needed(gradients: i64, hessians: i64) -> usize {
    let fits = |limbs: &usize| {
        let shift = (*limbs as u32 - 1) * LIMB_BITS;
        // Shifting a negative gradient right rounds it away from zero, by less than one.
        let rounding = if shift == 0 { 0 } else { BATCH_ROWS as i64 };
        (gradients >> shift) + rounding <= (BATCH_ROWS as i64) << NARROW_GRADIENT_BITS
            && hessians >> shift <= (BATCH_ROWS as i64) << NARROW_HESSIAN_BITS
    };
    (1..4).find(fits).unwrap_or(4)
}

impl Table {
    pub const EMPTY: Self = Self { cells: [EMPTY_CELL; 256], padding: [0; 8] };

    /// The runs of bins, among the first `bins`, in which a cell has used more than a quarter of a lane. A bit a run.
    #[inline(always)]
    pub fn crowded_runs(&self, bins: usize) -> u32 {
        const TOP_OF_EACH_LANE: u64 = 3 << 62 | 3 << (ROWS_SHIFT - 2) | 3 << (GRADIENT_SHIFT - 2);
        let crowded = |cells: &[u64]| cells.iter().fold(0, |any, cell| any | cell) & TOP_OF_EACH_LANE != 0;
        let runs = &self.cells.as_chunks::<RUN_BINS>().0[..bins.div_ceil(RUN_BINS)];
        if !crowded(runs.as_flattened()) {
            return 0;
        }
        runs.iter().rev().fold(0, |bits, run| bits << 1 | u32::from(crowded(run)))
    }

    /// Empties the cells of `bins`, which hold limb number `limb`, into `sums`: over them if `OVERWRITE`, else onto.
    #[inline(always)]
    pub fn drain<const OVERWRITE: bool>(&mut self, limb: usize, bins: Range<usize>, sums: &mut Lanes<&mut [i64]>) {
        const HALF: u64 = 1 << (GRADIENT_BITS - 1);
        let shift = limb as u32 * LIMB_BITS;
        // Every limb counts the rows, so only the first is believed.
        let rows_mask = if limb == 0 { u64::MAX } else { 0 };
        for (((gradient, hessian), rows), cell) in sums.part(bins.clone()).cells().zip(&mut self.cells[bins]) {
            let word = std::mem::replace(cell, EMPTY_CELL).wrapping_add((HALF << GRADIENT_SHIFT) - EMPTY_CELL);
            let kept = |sum: &i64| if OVERWRITE { 0 } else { *sum };
            *gradient =
                kept(gradient) + ((((word >> GRADIENT_SHIFT) % (1 << GRADIENT_BITS)) as i64 - HALF as i64) << shift);
            *hessian = kept(hessian) + (((word % (1 << GRADIENT_SHIFT)) as i64) << shift);
            *rows = kept(rows) + ((word >> ROWS_SHIFT) & rows_mask) as i64;
        }
    }
}
