//! The histogram kernel.
//!
//! Rows are taken a batch at a time. A batch is first staged: its gradients and bins are copied out of their
//! scattered cache lines into dense arrays. Then each tile of up to eight columns, whose cells fit the first-level
//! cache, runs over the batch. Meanwhile the next batch is prefetched at an even pace, so that waiting for memory
//! overlaps the additions.

use super::packed::{self, BATCH_ROWS, LIMB_BITS, Table};
use super::{Cells, Layout};
use crate::GradientPair;
use crate::binning::panel::{PANEL_TILES, Panel, tiles};
use crate::learn::quantize::Scale;
use crate::simd::{Isa, prefetch};

/// The rows between two turns of prefetching.
const GROUP_ROWS: usize = 8;

/// The bins of the columns that are summed.
#[derive(Clone, Copy)]
pub(crate) enum BinSource<'a> {
    Panel(&'a Panel),
    Column(&'a [u8]),
}

/// One thread's working memory. Its tables are empty between histograms.
pub(crate) struct HistogramScratch {
    /// For each limb, a table for each column.
    tables: Vec<Vec<Table>>,
    staged: Box<Staged>,
}

#[repr(C, align(64))]
struct Staged {
    /// The padding keeps the tiles out of each other's cache sets.
    tiles: [[u64; BATCH_ROWS + 8]; PANEL_TILES],
    pairs: [GradientPair; BATCH_ROWS],
    words: [u64; BATCH_ROWS],
}

impl Default for HistogramScratch {
    fn default() -> Self {
        let (pairs, words) = ([GradientPair::default(); BATCH_ROWS], [0; BATCH_ROWS]);
        Self {
            tables: Vec::new(),
            staged: Box::new(Staged { tiles: [[0; BATCH_ROWS + 8]; PANEL_TILES], pairs, words }),
        }
    }
}

/// One panel's histogram in the making.
pub(crate) struct HistogramBuilder<'a> {
    isa: Isa,
    scale: Scale,
    layout: &'a Layout,
    scratch: &'a mut HistogramScratch,
    cells: Cells,
    /// A bit for each column whose cells have been written; the others still hold anything.
    written: u64,
    /// The most limbs that a batch has needed.
    limbs: usize,
}

/// The rows to prefetch while a batch is added, and where they lie.
struct Upcoming<'a> {
    rows: &'a [u32],
    rows_per_group: usize,
    pairs: *const GradientPair,
    bins: *const u8,
    row_bytes: usize,
}

impl<'a> HistogramBuilder<'a> {
    pub fn new(isa: Isa, scale: Scale, layout: &'a Layout, scratch: &'a mut HistogramScratch) -> Self {
        let mut builder = Self { isa, scale, layout, scratch, cells: layout.take(), written: 0, limbs: 0 };
        builder.use_limbs(1);
        builder
    }

    /// Adds the rows that `next_rows` yields: it fills the start of its argument, and returns how much, or 0.
    pub fn add_rows(
        &mut self,
        source: BinSource,
        pairs: &[GradientPair],
        mut next_rows: impl FnMut(&mut [u32]) -> usize,
    ) {
        let (mut batch, mut upcoming) = (&mut [0; BATCH_ROWS], &mut [0; BATCH_ROWS]);
        self.isa.run(
            #[inline(always)]
            || {
                let mut len = next_rows(batch);
                while len > 0 {
                    let upcoming_len = next_rows(upcoming);
                    self.add_batch(source, pairs, &batch[..len], &upcoming[..upcoming_len]);
                    std::mem::swap(&mut batch, &mut upcoming);
                    len = upcoming_len;
                }
            },
        );
    }

    pub fn finish(mut self) -> Cells {
        self.isa.run(
            #[inline(always)]
            || {
                for column in 0..self.layout.columns() {
                    for limb in 0..self.limbs {
                        self.drain(limb, column);
                    }
                }
            },
        );
        self.cells
    }

    #[inline(always)]
    fn add_batch(&mut self, source: BinSource, pairs: &[GradientPair], rows: &[u32], upcoming: &[u32]) {
        let (columns, len) = (self.layout.columns(), rows.len());
        let (bins, row_bytes) = self.scratch.staged.gather(source, pairs, rows);
        let limbs = self.scratch.staged.pack_whole(self.scale, len);
        self.use_limbs(limbs);
        let rows_per_group = GROUP_ROWS.div_ceil(limbs * tiles(columns).len());
        let mut upcoming = Upcoming { rows: upcoming, rows_per_group, pairs: pairs.as_ptr(), bins, row_bytes };
        for limb in 0..limbs {
            if limbs > 1 {
                self.scratch.staged.pack_limb(self.scale, len, limb, limb + 1 == limbs);
            }
            for (tile, range) in tiles(columns).enumerate() {
                let HistogramScratch { tables, staged } = &mut *self.scratch;
                add_tile(
                    &mut tables[limb][range.clone()],
                    &staged.tiles[tile][..len],
                    &staged.words[..len],
                    &mut upcoming,
                );
                for column in range {
                    let bins = self.layout.column(&self.cells, column).rows.len();
                    if self.scratch.tables[limb][column].needs_draining(bins) {
                        self.drain(limb, column);
                    }
                }
            }
        }
    }

    fn use_limbs(&mut self, limbs: usize) {
        let tables = &mut self.scratch.tables;
        for limb in self.limbs..limbs {
            tables.resize_with(tables.len().max(limb + 1), Vec::new);
            let columns = tables[limb].len().max(self.layout.columns());
            tables[limb].resize(columns, Table::EMPTY);
        }
        self.limbs = self.limbs.max(limbs);
    }

    #[inline(always)]
    fn drain(&mut self, limb: usize, column: usize) {
        let (table, sums) = (&mut self.scratch.tables[limb][column], self.layout.column_mut(&mut self.cells, column));
        if self.written >> column & 1 == 1 {
            table.drain::<false>(limb, sums);
        } else {
            table.drain::<true>(limb, sums);
            self.written |= 1 << column;
        }
    }
}

impl Staged {
    /// Copies in the bins and gradients of `rows`. Returns where the source's rows start, and the bytes in each.
    #[inline(always)]
    fn gather(&mut self, source: BinSource, pairs: &[GradientPair], rows: &[u32]) -> (*const u8, usize) {
        match source {
            BinSource::Column(bins) => {
                for ((&row, pair), word) in rows.iter().zip(&mut self.pairs).zip(&mut self.tiles[0]) {
                    (*pair, *word) = (pairs[row as usize], bins[row as usize].into());
                }
                (bins.as_ptr(), 1)
            }
            BinSource::Panel(panel) => {
                match panel.stride {
                    1 => self.gather_panel::<1>(&panel.words, pairs, rows),
                    2 => self.gather_panel::<2>(&panel.words, pairs, rows),
                    4 => self.gather_panel::<4>(&panel.words, pairs, rows),
                    _ => self.gather_panel::<PANEL_TILES>(&panel.words, pairs, rows),
                }
                (panel.words.as_ptr().cast(), panel.stride * size_of::<u64>())
            }
        }
    }

    #[inline(always)]
    fn gather_panel<const STRIDE: usize>(&mut self, words: &[u64], pairs: &[GradientPair], rows: &[u32]) {
        let words = &words.as_chunks::<STRIDE>().0[..pairs.len()];
        for (at, &row) in rows.iter().enumerate().take(BATCH_ROWS) {
            self.pairs[at] = pairs[row as usize];
            for (tile, word) in self.tiles.iter_mut().zip(words[row as usize]) {
                tile[at] = word;
            }
        }
    }

    /// Packs each row's values whole, and returns the limbs that they need. The words are of use only if that is 1.
    #[inline(always)]
    fn pack_whole(&mut self, scale: Scale, len: usize) -> usize {
        let (mut gradients, mut hessians) = (0, 0);
        for (word, &pair) in self.words.iter_mut().zip(&self.pairs[..len]) {
            let (gradient, hessian) = scale.round(pair);
            *word = packed::pack(gradient, hessian);
            gradients += gradient.abs();
            hessians += hessian;
        }
        packed::limbs_needed(gradients, hessians)
    }

    /// The last limb keeps the sign and all the remaining bits.
    #[inline(always)]
    fn pack_limb(&mut self, scale: Scale, len: usize, limb: usize, last: bool) {
        let (shift, mask) = (limb as u32 * LIMB_BITS, if last { -1 } else { (1 << LIMB_BITS) - 1 });
        for (word, &pair) in self.words.iter_mut().zip(&self.pairs[..len]) {
            let (gradient, hessian) = scale.round(pair);
            *word = packed::pack((gradient >> shift) & mask, (hessian >> shift) & mask);
        }
    }
}

#[inline(always)]
fn add_tile(tables: &mut [Table], bins: &[u64], words: &[u64], upcoming: &mut Upcoming) {
    let kernel = match tables.len() {
        1 => add_columns::<1>,
        2 => add_columns::<2>,
        3 => add_columns::<3>,
        4 => add_columns::<4>,
        5 => add_columns::<5>,
        6 => add_columns::<6>,
        7 => add_columns::<7>,
        _ => add_columns::<8>,
    };
    kernel(tables, bins, words, upcoming);
}

/// The innermost loop. It is bound by scalar loads and stores, so one build serves every instruction set.
#[inline(never)]
fn add_columns<const COLUMNS: usize>(tables: &mut [Table], bins: &[u64], words: &[u64], upcoming: &mut Upcoming) {
    let tables = &mut tables[..COLUMNS];
    let mut add_row = |bins: u64, word: u64| {
        for (column, table) in tables.iter_mut().enumerate() {
            let cell = &mut table.cells[usize::from((bins >> (8 * column)) as u8)];
            *cell = cell.wrapping_add(word);
        }
    };
    let ((bin_groups, last_bins), (word_groups, last_words)) =
        (bins.as_chunks::<GROUP_ROWS>(), words.as_chunks::<GROUP_ROWS>());
    for (bins, words) in bin_groups.iter().zip(word_groups) {
        upcoming.prefetch_some();
        bins.iter().zip(words).for_each(|(&bins, &word)| add_row(bins, word));
    }
    last_bins.iter().zip(last_words).for_each(|(&bins, &word)| add_row(bins, word));
}

impl Upcoming<'_> {
    #[inline(always)]
    fn prefetch_some(&mut self) {
        let some;
        (some, self.rows) = self.rows.split_at(self.rows_per_group.min(self.rows.len()));
        for &row in some {
            prefetch(self.bins.wrapping_add(row as usize * self.row_bytes));
            prefetch(self.pairs.wrapping_add(row as usize));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::binning::panel::interleave;
    use crate::learn::quantize::Sums;
    use crate::testing::Noise;

    /// Checks the kernel against the plain loop, on `rows` random rows whose gradients `draw` gives.
    fn check(columns: usize, bins: usize, rows: usize, mut draw: impl FnMut(&mut Noise) -> (f64, f64)) {
        let mut noise = Noise::new((columns * rows) as u64);
        let mut data: Vec<Vec<u8>> =
            (0..columns).map(|_| (0..500).map(|_| noise.below(bins) as u8).collect()).collect();
        let mut panel = Panel::zeroed(500, columns).unwrap();
        interleave(&Vec::from_iter(data.iter_mut().map(Vec::as_mut_slice)), &mut panel.words);
        let pairs =
            (0..500).map(|_| draw(&mut noise)).map(|(g, h)| GradientPair { gradient: g as f32, hessian: h as f32 });
        let pairs: Vec<_> = pairs.collect();
        let listed: Vec<u32> = (0..rows).map(|_| noise.below(500) as u32).collect();

        let mut expected = vec![vec![Sums::default(); bins]; columns];
        for (column, expected) in data.iter().zip(&mut expected) {
            for &row in &listed {
                let GradientPair { gradient, hessian } = pairs[row as usize];
                let sums = &mut expected[usize::from(column[row as usize])];
                *sums = *sums + Sums { gradient: gradient as i64, hessian: hessian as i64, rows: 1 };
            }
        }
        let (layout, mut scratch) = (Layout::new(vec![bins; columns]), HistogramScratch::default());
        for isa in Isa::supported() {
            let mut builder = HistogramBuilder::new(isa, Scale { gradient: 1.0, hessian: 1.0 }, &layout, &mut scratch);
            let mut batches = listed.chunks(BATCH_ROWS);
            builder.add_rows(BinSource::Panel(&panel), &pairs, |out| {
                let batch = batches.next().unwrap_or_default();
                out[..batch.len()].copy_from_slice(batch);
                batch.len()
            });
            let cells = builder.finish();
            let found = (0..columns).map(|column| (0..bins).map(|bin| layout.column(&cells, column).at(bin)).collect());
            assert_eq!(
                found.collect::<Vec<Vec<_>>>(),
                expected,
                "{isa:?}, {columns} columns, {bins} bins, {rows} rows"
            );
            layout.give_back(cells);
        }
    }

    fn up_to(bits: u32) -> impl FnMut(&mut Noise) -> (f64, f64) {
        move |noise| (noise.below(2 << bits) as f64 - (1u64 << bits) as f64, noise.below(1 << bits) as f64)
    }

    #[test]
    fn every_width_and_tail_matches_the_plain_loop() {
        (1..=64).for_each(|columns| check(columns, 256, 1_600 + columns, up_to(16)));
        (0..40).for_each(|rows| check(5, 7, rows, up_to(16)));
    }

    #[test]
    fn wide_values_are_summed_exactly() {
        for bits in [17, 18, 30, 33, 34, 47, 50] {
            check(9, 11, 3_000, up_to(bits));
        }
        check(3, 256, 5_000, |noise| if noise.below(400) == 0 { (-1e12, 1e9) } else { (-3.0, 2.0) });
    }

    #[test]
    fn no_lane_overflows_when_one_bin_takes_the_extremes() {
        for bins in [1, 2, 3, 4] {
            for gradient in [131_072.0, -131_072.0, -131_073.0, 43_690.0, -43_690.0, -8_589_934_592.0, 0.0] {
                for hessian in [65_536.0, 21_845.0, 4_294_967_296.0, 0.0] {
                    check(2, bins, 6_000, |_| (gradient, hessian));
                }
            }
        }
    }
}
