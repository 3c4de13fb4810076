//! The histogram kernel: one addition for each row and column, in tables that fit the first-level cache.
//!
//! Meanwhile the next batch is prefetched at an even pace, so that waiting for memory overlaps the additions.

use super::packed::table_len;
use super::{BinSource, LINE_BYTES};
use crate::binning::{NARROW_BINS, Width};
use crate::simd::prefetch;
use crate::simd::words::in_byte_register;
use crate::{Bin, GradientPair};

/// The rows between two turns of prefetching.
const GROUP_ROWS: usize = 8;

/// Bins and gradients of this size stay in the second-level cache, so prefetching them only takes time.
pub(super) const CACHED_BYTES: usize = 1 << 19;

/// The tables of two tiles with at most so many columns fit the cache together, and one pass is quicker than two.
pub(super) const MOST_TWIN_COLUMNS: usize = 12;

/// The batch to prefetch while another is added.
#[derive(Clone, Copy)]
pub(super) struct Upcoming<'a> {
    couples: &'a [[u32; 2]],
    couples_per_group: usize,
    pairs: *const GradientPair,
    bins: *const u8,
    row_bytes: usize,
}

impl<'a> Upcoming<'a> {
    /// Spreads `batch` over as many `passes` as the current one takes. `spare` is room for as many rows.
    pub fn new(
        batch: &'a [u32],
        spare: &'a mut [u32],
        (source, pairs): (BinSource, &[GradientPair]),
        passes: usize,
    ) -> Self {
        let (bins, row_bytes) = match source {
            BinSource::Panel(panel) => (panel.words.as_ptr().cast(), panel.stride * size_of::<u64>()),
            BinSource::Bytes(bins) => (bins.as_ptr(), 1),
            BinSource::Bins(bins) => (bins.as_ptr().cast(), size_of::<Bin>()),
        };
        let line_rows = LINE_BYTES / row_bytes.max(size_of::<GradientPair>());
        let rows: &[u32] = match *batch {
            _ if pairs.len() * (row_bytes + size_of::<GradientPair>()) <= CACHED_BYTES => &[],
            // Where rows share cache lines, one row of each line will do.
            [first, .., last] if (last.wrapping_sub(first) as usize) < batch.len() * line_rows / 2 => {
                let firsts = &mut spare[..(last - first) as usize / line_rows + 1];
                firsts.iter_mut().zip(0..).for_each(|(row, line)| *row = first + line * line_rows as u32);
                firsts
            }
            _ => batch,
        };
        let couples_per_group = (GROUP_ROWS * rows.len()).div_ceil(2 * passes * batch.len().max(1));
        Self { couples: rows.as_chunks().0, couples_per_group, pairs: pairs.as_ptr(), bins, row_bytes }
    }

    #[inline(always)]
    fn prefetch_some(&mut self) {
        for _ in 0..self.couples_per_group {
            let Some(couple) = self.couples.split_off_first() else { return };
            for row in couple.map(|row| row as usize) {
                prefetch(self.bins.wrapping_add(row * self.row_bytes));
                prefetch(self.pairs.wrapping_add(row));
            }
        }
    }
}

/// Adds each row's word to the `tables` of one tile, which has so many `columns`.
pub(super) fn add_tile(
    width: Width,
    columns: usize,
    tables: &mut [u64],
    (bins, words): (&[u64], &[u64]),
    upcoming: &mut Upcoming,
) {
    let kernel = match (width, columns) {
        (Width::Narrow, 1) => add_narrow::<1>,
        (Width::Narrow, 2) => add_narrow::<2>,
        (Width::Narrow, 3) => add_narrow::<3>,
        (Width::Narrow, 4) => add_narrow::<4>,
        (Width::Narrow, 5) => add_narrow::<5>,
        (Width::Narrow, 6) => add_narrow::<6>,
        (Width::Narrow, 7) => add_narrow::<7>,
        (Width::Narrow, _) => add_narrow::<8>,
        (Width::Wide, 1) => add_wide::<1>,
        (Width::Wide, 2) => add_wide::<2>,
        (Width::Wide, 3) => add_wide::<3>,
        (Width::Wide, _) => add_wide::<4>,
    };
    kernel(tables, bins, words, upcoming);
}

/// Likewise for two narrow tiles, which have so many `columns` together.
pub(super) fn add_twins(
    columns: usize,
    tables: &mut [u64],
    (bins, words): (&[[u64; 2]], &[u64]),
    upcoming: &mut Upcoming,
) {
    let kernel = match columns {
        9 => add_both::<4, 5>,
        10 => add_both::<5, 5>,
        11 => add_both::<5, 6>,
        _ => add_both::<6, 6>,
    };
    kernel(tables, bins, words, upcoming);
}

type NarrowTable = [u64; table_len(NARROW_BINS)];

/// The innermost loop. It is bound by scalar loads and stores, so one build serves every instruction set.
#[inline(never)]
fn add_narrow<const COLUMNS: usize>(tables: &mut [u64], bins: &[u64], words: &[u64], upcoming: &mut Upcoming) {
    let tables = &mut tables.as_chunks_mut().0[..COLUMNS];
    for_each_row(
        bins,
        words,
        upcoming,
        #[inline(always)]
        |bins, word| add_row(tables, bins, word),
    );
}

#[inline(never)]
fn add_both<const FIRST: usize, const SECOND: usize>(
    tables: &mut [u64],
    bins: &[[u64; 2]],
    words: &[u64],
    upcoming: &mut Upcoming,
) {
    let (first, second) = tables.as_chunks_mut().0[..FIRST + SECOND].split_at_mut(FIRST);
    for_each_row(
        bins,
        words,
        upcoming,
        #[inline(always)]
        |bins, word| {
            add_row(first, bins[0], word);
            add_row(second, bins[1], word);
        },
    );
}

#[inline(always)]
fn add_row(tables: &mut [NarrowTable], mut bins: u64, word: u64) {
    for two in tables.chunks_mut(2) {
        for (table, bin) in two.iter_mut().zip([bins as u8, (bins >> 8) as u8]) {
            table[usize::from(bin)] = table[usize::from(bin)].wrapping_add(word);
        }
        // One shift for two bins: left to itself, the compiler spends three instructions on each.
        bins = in_byte_register(bins >> 16);
    }
}

#[inline(never)]
fn add_wide<const COLUMNS: usize>(tables: &mut [u64], bins: &[u64], words: &[u64], upcoming: &mut Upcoming) {
    let mut tables = tables.chunks_exact_mut(tables.len() / COLUMNS);
    let mut tables: [_; COLUMNS] = std::array::from_fn(|_| tables.next().expect("each column has a table"));
    for_each_row(
        bins,
        words,
        upcoming,
        #[inline(always)]
        |bins, word| {
            for (place, table) in (0..).zip(&mut tables) {
                let cell = &mut table[usize::from((bins >> (Bin::BITS * place)) as Bin)];
                *cell = cell.wrapping_add(word);
            }
        },
    );
}

#[inline(always)]
fn for_each_row<B: Copy>(bins: &[B], words: &[u64], upcoming: &mut Upcoming, mut add_row: impl FnMut(B, u64)) {
    let ((bin_groups, last_bins), (word_groups, last_words)) =
        (bins.as_chunks::<GROUP_ROWS>(), words.as_chunks::<GROUP_ROWS>());
    // A copy stays in registers.
    let mut ahead = *upcoming;
    for (bins, words) in bin_groups.iter().zip(word_groups) {
        ahead.prefetch_some();
        // Written out, as the compiler unrolls no loop that has assembly in it.
        macro_rules! add_rows {
            ($($at:literal)*) => { $(add_row(bins[$at], words[$at]);)* };
        }
        add_rows!(0 1 2 3 4 5 6 7);
    }
    last_bins.iter().zip(last_words).for_each(|(&bins, &word)| add_row(bins, word));
    *upcoming = ahead;
}
