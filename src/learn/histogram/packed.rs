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
use crate::binning::NARROW_BINS;
use crate::simd::Isa;
use crate::simd::running::accumulate;

pub(super) const BATCH_ROWS: usize = 768;
/// Cells are drained this many at a time, so a column with one heavy bin does not pay for all its bins.
const RUN_BINS: usize = 32;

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
pub(super) const EMPTY_CELL: u64 = 1 << (ROWS_SHIFT - 3);

/// One column's cells: a whole number of runs, and then a cache line that keeps the same bin of different columns out
/// of the same cache set.
pub(super) struct Table<'a>(pub &'a mut [u64]);

/// The cells of a table for so many `bins`. All narrow columns have the same, so their kernel needs no bounds checks.
pub(super) const fn table_len(bins: usize) -> usize {
    bins.next_multiple_of(NARROW_BINS) + 8
}

/// The word that adds one row to a cell.
#[inline(always)]
pub(crate) fn pack(gradient: i64, hessian: i64) -> u64 {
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

impl Table<'_> {
    /// Drains onto `sums` the cells that another batch could overflow, and widens `drained` to take in their bins.
    #[inline(always)]
    pub fn make_room(&mut self, limb: usize, sums: &mut [i64], drained: &mut Range<usize>) {
        let bins = sums.len() / 3;
        for first in (0..bins).step_by(NARROW_BINS) {
            let mut crowded = self.crowded_runs(first..bins.min(first + NARROW_BINS));
            while crowded != 0 {
                let start = first + crowded.trailing_zeros() as usize * RUN_BINS;
                let end = bins.min(start + RUN_BINS);
                self.drain::<false>(limb, start..end, &mut Lanes::of_mut(sums));
                *drained = if drained.end == 0 { start..end } else { drained.start.min(start)..drained.end.max(end) };
                crowded &= crowded - 1;
            }
        }
    }

    /// The runs of `bins` in which a cell has used more than a quarter of a lane. A bit a run.
    #[inline(always)]
    fn crowded_runs(&self, bins: Range<usize>) -> u32 {
        const TOP_OF_EACH_LANE: u64 = 3 << 62 | 3 << (ROWS_SHIFT - 2) | 3 << (GRADIENT_SHIFT - 2);
        let (runs, mut bits) = (&self.0[bins.start..].as_chunks::<RUN_BINS>().0[..bins.len().div_ceil(RUN_BINS)], 0);
        for run in runs.iter().rev() {
            bits = 2 * bits + u32::from(run.iter().fold(0, |any, cell| any | cell & TOP_OF_EACH_LANE) != 0);
        }
        bits
    }

    /// The first of so many narrow `bins` from which on no cell is crowded.
    #[inline(always)]
    pub fn light_from(&self, bins: usize) -> usize {
        bins.min(RUN_BINS * (u32::BITS - self.crowded_runs(0..bins).leading_zeros()) as usize)
    }

    /// Empties the cells into `words`, if so many `workers` can then add theirs without overflowing a lane or an `i64`.
    #[inline(always)]
    pub fn hand_over(&mut self, workers: usize, words: &mut [i64]) -> bool {
        let spare_bits = workers.next_power_of_two().ilog2().min(u64::BITS - ROWS_SHIFT - 1);
        let top = |bits: u32, end: u32| ((1 << bits) - 1) << (end - bits);
        let tops = top(spare_bits + 1, u64::BITS) | top(spare_bits, ROWS_SHIFT) | top(spare_bits, GRADIENT_SHIFT);
        let (cells, centre) =
            (&mut self.0[..words.len()], (1_u64 << (ROWS_SHIFT - 1 - spare_bits)).wrapping_sub(EMPTY_CELL));
        let fits = cells.iter().fold(0, |any, cell| any | cell.wrapping_add(centre)) & tops == 0;
        if fits {
            for (word, cell) in words.iter_mut().zip(cells) {
                *word = std::mem::replace(cell, EMPTY_CELL).wrapping_sub(EMPTY_CELL) as i64;
            }
        }
        fits
    }

    /// Fills empty cells from the sum of the words that the workers handed over. They are then fit only to be drained.
    #[inline(always)]
    pub fn take_over(&mut self, words: &[i64]) {
        self.0.iter_mut().zip(words).for_each(|(cell, &word)| *cell = EMPTY_CELL.wrapping_add_signed(word));
    }

    /// Adds to each of the first `bins` cells those before it. All of them together must fit one.
    #[inline(always)]
    pub fn accumulate(&mut self, isa: Isa, bins: usize) {
        let cells: &mut [i64] = bytemuck::cast_slice_mut(&mut self.0[..bins]);
        accumulate(isa, cells, EMPTY_CELL as i64);
    }

    /// Empties the cells from `first` on into running `sums`, which go on from those before. Any four neighbours must
    /// fit one cell together.
    #[inline(always)]
    pub fn drain_running(&mut self, isa: Isa, first: usize, sums: &mut Lanes<&mut [i64]>) {
        let bins = sums.rows.len();
        #[cfg(target_arch = "x86_64")]
        let first = if isa.level() >= crate::Simd::Avx2 {
            let before = first.checked_sub(1);
            let start = [&sums.gradients, &sums.hessians, &sums.rows].map(|lane| before.map_or(0, |bin| lane[bin]));
            let quads = first..bins - (bins - first) % 4;
            // SAFETY: `isa` proves that the processor has the level.
            unsafe { x86::drain_running(&mut self.0[quads.clone()], start, sums.part(quads.clone())) };
            quads.end
        } else {
            first
        };
        if first < bins {
            self.drain::<true>(0, first..bins, sums);
            sums.part(first.saturating_sub(1)..bins).accumulate(isa);
        }
    }

    /// Empties the cells of `bins`, which hold limb number `limb`, into `sums`: over them if `OVERWRITE`, else onto.
    #[inline(always)]
    pub fn drain<const OVERWRITE: bool>(&mut self, limb: usize, bins: Range<usize>, sums: &mut Lanes<&mut [i64]>) {
        const HALF: u64 = 1 << (GRADIENT_BITS - 1);
        let shift = limb as u32 * LIMB_BITS;
        // Every limb counts the rows, so only the first is believed.
        let rows_mask = if limb == 0 { u64::MAX } else { 0 };
        for (((gradient, hessian), rows), cell) in sums.part(bins.clone()).cells().zip(&mut self.0[bins]) {
            let word = std::mem::replace(cell, EMPTY_CELL).wrapping_add((HALF << GRADIENT_SHIFT) - EMPTY_CELL);
            let kept = |sum: &i64| if OVERWRITE { 0 } else { *sum };
            *gradient =
                kept(gradient) + ((((word >> GRADIENT_SHIFT) % (1 << GRADIENT_BITS)) as i64 - HALF as i64) << shift);
            *hessian = kept(hessian) + (((word % (1 << GRADIENT_SHIFT)) as i64) << shift);
            *rows = kept(rows) + ((word >> ROWS_SHIFT) & rows_mask) as i64;
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    use super::{EMPTY_CELL, GRADIENT_BITS, GRADIENT_SHIFT, Lanes, ROWS_SHIFT};

    /// A running sum is that of four bins earlier and the four cells since, which are added while they are packed.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn drain_running(cells: &mut [u64], start: [i64; 3], sums: Lanes<&mut [i64]>) {
        let all = |word: u64| _mm256_set1_epi64x(word as i64);
        let (mut last_ones, mut last_twos) = (all(EMPTY_CELL), all(2 * EMPTY_CELL));
        let (mut gradient, mut hessian, mut rows) = (all(start[0] as u64), all(start[1] as u64), all(start[2] as u64));
        let [gradients, hessians, counts] =
            [sums.gradients, sums.hessians, sums.rows].map(|it| it.as_chunks_mut::<4>().0);
        for (((cells, gradients), hessians), counts) in
            cells.as_chunks_mut().0.iter_mut().zip(gradients).zip(hessians).zip(counts)
        {
            let ones = cast(std::mem::replace(cells, [EMPTY_CELL; 4]));
            let earlier = _mm256_alignr_epi8::<8>(ones, _mm256_permute2x128_si256::<0x21>(last_ones, ones));
            let twos = _mm256_add_epi64(ones, earlier);
            // Four empty cells put the gradient in the middle of its lane.
            let fours = _mm256_add_epi64(twos, _mm256_permute2x128_si256::<0x21>(last_twos, twos));
            (last_ones, last_twos) = (ones, twos);
            let lane =
                _mm256_and_si256(_mm256_srli_epi64::<{ GRADIENT_SHIFT as i32 }>(fours), all((1 << GRADIENT_BITS) - 1));
            gradient = _mm256_add_epi64(gradient, _mm256_sub_epi64(lane, all(1 << (GRADIENT_BITS - 1))));
            hessian = _mm256_add_epi64(hessian, _mm256_and_si256(fours, all((1 << GRADIENT_SHIFT) - 1)));
            rows = _mm256_add_epi64(rows, _mm256_srli_epi64::<{ ROWS_SHIFT as i32 }>(fours));
            (*gradients, *hessians, *counts) = (cast(gradient), cast(hessian), cast(rows));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::{Draws, Purpose};

    #[test]
    fn the_sum_of_cells_that_were_handed_over_drains_to_their_sum() {
        let mut outcomes = [0; 2];
        for case in 0..20_000 {
            let draws = Draws::new(case, 0, Purpose::Holdout);
            let workers = [2, 3, 4, 5, 64, 256, 257, 1 << 20][draws.below(0, 8)];
            // Next to a power of two, where a lane would first overflow.
            let edge = |lane: u64, bits: usize| (1 << draws.below(lane, bits)) - draws.below(lane + 3, 2) as i64;
            let sign = if case % 2 == 0 { 1 } else { -1 };
            let own = [sign * edge(1, 27), edge(2, 26), edge(3, 10).max(1)];
            let mut cell = [EMPTY_CELL.wrapping_add(pack(own[0], own[1])) + ((own[2] as u64 - 1) << ROWS_SHIFT)];
            let (mut table, mut word, mut sums) = (Table(&mut cell), [0], [0; 3]);
            let fits = table.hand_over(workers, &mut word);
            if fits {
                assert_eq!(table.0[0], EMPTY_CELL);
                table.take_over(&[word[0].checked_mul(workers as i64).unwrap()]);
            }
            table.drain::<true>(0, 0..1, &mut Lanes::of_mut(&mut sums));
            assert_eq!(sums, own.map(|sum| if fits { sum * workers as i64 } else { sum }), "{workers} workers");
            outcomes[usize::from(fits)] += 1;
        }
        assert!(outcomes.iter().all(|&cases| cases > 2_000), "{outcomes:?}");
    }
}
