//! One panel's histogram, built batch by batch in packed cells and drained into 64-bit sums.

use std::ops::Range;

use aligned_vec::{AVec, ConstAlign};

use super::batch::{BinSource, Staged, Upcoming};
use super::packed::{BATCH_ROWS, EMPTY_CELL, Table, table_len};
use super::{Cells, LINE_BYTES, Lanes, Layout, zeroed_cells};
use crate::GradientPair;
use crate::binning::panel::tiles;
use crate::learn::quantize::Scale;
use crate::simd::Isa;

/// One thread's working memory. Its tables are empty between histograms.
pub(crate) struct HistogramScratch {
    /// For each limb, a table for each column.
    tables: Vec<AVec<u64, ConstAlign<LINE_BYTES>>>,
    staged: Box<Staged>,
    /// One column's sums, when nobody needs them for longer.
    column: Cells,
}

impl Default for HistogramScratch {
    fn default() -> Self {
        Self { tables: Vec::new(), staged: Box::new(Staged::EMPTY), column: zeroed_cells(0) }
    }
}

pub(crate) struct HistogramBuilder<'a> {
    isa: Isa,
    scale: Scale,
    layout: &'a Layout,
    scratch: &'a mut HistogramScratch,
    pub cells: Cells,
    /// A bit for each column whose cells have been written; the others still hold anything.
    written: u64,
    /// The limbs whose tables may not be empty.
    limbs: usize,
    batches: usize,
}

/// A histogram of which only the columns in `written`, a bit each, are in `cells`. The others hold anything there.
pub(crate) struct Drained {
    pub cells: Cells,
    pub written: u64,
}

impl From<Cells> for Drained {
    fn from(cells: Cells) -> Self {
        Self { cells, written: u64::MAX }
    }
}

impl<'a> HistogramBuilder<'a> {
    pub fn new(isa: Isa, scale: Scale, layout: &'a Layout, scratch: &'a mut HistogramScratch) -> Self {
        let mut builder = Self { written: 0, ..Self::resume(isa, scale, layout, scratch, layout.take()) };
        builder.use_limbs(1);
        builder
    }

    /// Goes on from the `cells` that another has [finished](Self::finish).
    pub fn resume(isa: Isa, scale: Scale, layout: &'a Layout, scratch: &'a mut HistogramScratch, cells: Cells) -> Self {
        scratch.column.resize(scratch.column.len().max(3 * layout.most_bins), 0);
        Self { isa, scale, layout, scratch, cells, written: u64::MAX, limbs: 0, batches: 0 }
    }

    /// Adds the rows that `next_batch` yields: it fills the start of its argument, and returns how much, or 0.
    pub fn add_rows(
        &mut self,
        source: BinSource,
        pairs: &[GradientPair],
        mut next_batch: impl FnMut(&mut [u32]) -> usize,
    ) {
        let (mut batch, mut upcoming) = (&mut [0; BATCH_ROWS], &mut [0; BATCH_ROWS]);
        self.isa.run(
            #[inline(always)]
            || {
                let mut len = next_batch(batch);
                while len > 0 {
                    let upcoming_len = next_batch(upcoming);
                    self.scratch.staged.gather(self.isa, source, pairs, &batch[..len]);
                    if !self.layout.picks.is_empty() {
                        self.scratch.staged.pick(self.isa, self.layout.width, &self.layout.picks);
                    }
                    self.add_staged(source, pairs, &upcoming[..upcoming_len]);
                    std::mem::swap(&mut batch, &mut upcoming);
                    len = upcoming_len;
                }
            },
        );
    }

    /// Completes every column's sums in `cells`.
    pub fn finish(&mut self) {
        self.isa.run(
            #[inline(always)]
            || {
                for column in 0..self.layout.columns() {
                    self.finish_column(column, true);
                }
            },
        );
        self.limbs = 0;
    }

    /// Like [`Self::finish`], and hands the cells over.
    pub fn into_cells(mut self) -> Cells {
        self.finish();
        self.cells
    }

    /// Like [`Self::into_cells`], but a column that can goes to its `words` instead, a packed cell a bin, for so many
    /// `workers` to add up. The other columns' words become 0.
    pub fn hand_over(mut self, workers: usize, words: Vec<&mut [i64]>) -> Drained {
        self.isa.run(
            #[inline(always)]
            || {
                for (column, words) in words.into_iter().enumerate() {
                    let mut table = Table(&mut self.scratch.tables[0][self.layout.tables(column..column + 1)]);
                    if self.limbs > 1 || self.written >> column & 1 == 1 || !table.hand_over(workers, words) {
                        words.fill(0);
                        self.finish_column(column, true);
                    }
                }
            },
        );
        Drained { cells: self.cells, written: self.written }
    }

    /// Goes on from the `written` columns' cells, and some columns' sums of what was [handed over](Self::hand_over).
    /// Each of those must then be finished.
    pub fn take_over<'w>(&mut self, written: u64, sums: impl Iterator<Item = (usize, &'w mut [i64])>) {
        self.written = written;
        self.use_limbs(1);
        self.isa.run(
            #[inline(always)]
            || {
                for (column, words) in sums {
                    Table(&mut self.scratch.tables[0][self.layout.tables(column..column + 1)]).take_over(words);
                }
            },
        );
    }

    /// Completes one column's sums. Unless they are to be kept, they may never touch `cells`, and so stay in cache.
    #[inline(always)]
    fn finish_column(&mut self, column: usize, keep: bool) -> &mut [i64] {
        let (part, mut written) = (self.layout.column(column), self.written >> column & 1 == 1);
        let sums = if keep || written { &mut self.cells[part] } else { &mut self.scratch.column[..part.len()] };
        for (limb, tables) in self.scratch.tables[..self.limbs].iter_mut().enumerate() {
            let (bins, lanes) = (0..sums.len() / 3, &mut Lanes::of_mut(sums));
            let mut table = Table(&mut tables[self.layout.tables(column..column + 1)]);
            if std::mem::replace(&mut written, true) {
                table.drain::<false>(limb, bins, lanes);
            } else {
                table.drain::<true>(limb, bins, lanes);
            }
        }
        self.written |= u64::from(keep) << column;
        sums
    }

    /// Like [`Self::finish_column`], for the sums of all bins up to each. `isa` is the builder's, as a constant.
    #[inline(always)]
    pub fn running_sums(&mut self, isa: Isa, column: usize, keep: bool) -> &mut [i64] {
        // All of one batch fits a cell, so its three sums can run as one.
        let is_packed = (self.batches, self.limbs, self.written >> column & 1) == (1, 1, 0);
        if is_packed {
            let mut table = Table(&mut self.scratch.tables[0][self.layout.tables(column..column + 1)]);
            table.accumulate(isa, self.layout.column(column).len() / 3);
        }
        let sums = self.finish_column(column, keep);
        if !is_packed {
            Lanes::of_mut(sums).accumulate(isa);
        }
        sums
    }

    #[inline(always)]
    fn add_staged(&mut self, source: BinSource, pairs: &[GradientPair], upcoming: &[u32]) {
        let Self { isa, scale, layout, .. } = *self;
        let limbs = self.scratch.staged.pack_whole(isa, scale);
        self.use_limbs(limbs);
        self.batches += 1;
        let HistogramScratch { tables, staged, .. } = self.scratch;
        let mut upcoming = Upcoming::new(upcoming, source, pairs, limbs * tiles(layout.width, layout.columns()).len());
        for (limb, tables) in tables[..limbs].iter_mut().enumerate() {
            if limbs > 1 {
                staged.pack_limb(isa, scale, limb, limb + 1 == limbs);
            }
            for (tile, columns) in tiles(layout.width, layout.columns()).enumerate() {
                staged.add_tile(
                    tile,
                    layout.width,
                    columns.len(),
                    &mut tables[layout.tables(columns.clone())],
                    &mut upcoming,
                );
                for column in columns {
                    let mut written = self.written >> column & 1 == 1;
                    let mut table = Table(&mut tables[layout.tables(column..column + 1)]);
                    table.make_room(limb, &mut self.cells[layout.column(column)], &mut written);
                    self.written |= u64::from(written) << column;
                }
            }
        }
    }

    fn use_limbs(&mut self, limbs: usize) {
        let (tables, needed) = (&mut self.scratch.tables, self.layout.tables(0..self.layout.columns()).end);
        for limb in self.limbs..limbs {
            tables.resize_with(tables.len().max(limb + 1), || AVec::new(LINE_BYTES));
            if tables[limb].len() < needed {
                tables[limb].resize(needed, EMPTY_CELL);
            }
        }
        self.limbs = self.limbs.max(limbs);
    }
}

impl Layout {
    /// Where the tables of some `columns` lie among one limb's.
    #[inline(always)]
    fn tables(&self, columns: Range<usize>) -> Range<usize> {
        let len = table_len(self.most_bins);
        columns.start * len..columns.end * len
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::binning::Width;
    use crate::binning::panel::{Panel, interleave};
    use crate::learn::quantize::Sums;
    use crate::testing::Noise;

    /// Checks the kernel against the plain loop, on `rows` random rows whose gradients `draw` gives.
    fn check(columns: usize, bins: usize, rows: usize, mut draw: impl FnMut(&mut Noise) -> (f64, f64)) {
        let mut noise = Noise::new((columns * rows) as u64);
        let data: Vec<Vec<u16>> = (0..columns).map(|_| (0..500).map(|_| noise.below(bins) as u16).collect()).collect();
        let (width, layout) = (Width::of(bins), Layout::new(columns, bins));
        let mut panel = Panel::zeroed(width, 500, columns).unwrap();
        if width == Width::Wide {
            interleave(width, &Vec::from_iter(data.iter().map(Vec::as_slice)), &mut panel.words);
        } else {
            let bytes = Vec::from_iter(data.iter().map(|bins| Vec::from_iter(bins.iter().map(|&bin| bin as u8))));
            interleave(width, &Vec::from_iter(bytes.iter().map(Vec::as_slice)), &mut panel.words);
        }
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
        let mut scratch = HistogramScratch::default();
        for isa in Isa::supported() {
            let mut builder = HistogramBuilder::new(isa, Scale { gradient: 1.0, hessian: 1.0 }, &layout, &mut scratch);
            let mut batches = listed.chunks(BATCH_ROWS);
            builder.add_rows(BinSource::Panel(&panel), &pairs, |batch| {
                let rows = batches.next().unwrap_or_default();
                batch[..rows.len()].copy_from_slice(rows);
                rows.len()
            });
            let found = (0..columns).map(|column| {
                let lanes = Lanes::of(builder.finish_column(column, column % 2 == 0));
                (0..bins).map(|bin| lanes.at(bin)).collect()
            });
            assert_eq!(
                found.collect::<Vec<Vec<_>>>(),
                expected,
                "{isa:?}, {columns} columns, {bins} bins, {rows} rows"
            );
            layout.give_back(builder.cells);
        }
    }

    fn up_to(bits: u32) -> impl FnMut(&mut Noise) -> (f64, f64) {
        move |noise| (noise.below(2 << bits) as f64 - (1u64 << bits) as f64, noise.below(1 << bits) as f64)
    }

    #[test]
    fn every_width_and_tail_matches_the_plain_loop() {
        (1..=64).for_each(|columns| check(columns, 256, 1_600 + columns, up_to(16)));
        (1..=32).for_each(|columns| check(columns, 257 + 40 * columns, 1_600 + columns, up_to(16)));
        check(3, 65_536, 2_000, up_to(16));
        (0..40).for_each(|rows| check(5, 7, rows, up_to(16)));
    }

    #[test]
    fn wide_values_are_summed_exactly() {
        for bits in [17, 18, 30, 33, 34, 47, 50] {
            check(9, 11, 3_000, up_to(bits));
        }
        check(2, 100, 60_000, up_to(17));
        check(5, 700, 300_000, up_to(17));
        check(5, 700, 3_000, up_to(34));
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
