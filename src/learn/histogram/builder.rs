//! One panel's histogram, built batch by batch in packed cells and drained into 64-bit sums.

use std::ops::Range;

use aligned_vec::{AVec, ConstAlign};

use super::batch::{BinSource, Staging};
use super::kernel::Upcoming;
use super::packed::{BATCH_ROWS, EMPTY_CELL, Table, table_len};
use super::{Cells, LINE_BYTES, Lanes, Layout, zeroed_cells};
use crate::binning::panel::panel_columns;
use crate::binning::{NARROW_BINS, Width};
use crate::learn::quantize::Scale;
use crate::simd::Isa;
use crate::{GradientPair, Simd};

/// A table for each column.
type Tables = AVec<u64, ConstAlign<LINE_BYTES>>;

/// One thread's working memory. Its tables and spills are empty between histograms.
pub(crate) struct HistogramScratch {
    /// For each limb.
    tables: Vec<Tables>,
    staging: Box<Staging>,
    /// Room for the rows to prefetch.
    lines: Vec<u32>,
    /// What was drained to make room, laid out as a histogram is. Unlike one, it is only touched where bins are heavy.
    spills: Cells,
    /// For each column, the bins outside which its spills are 0.
    spilled: Vec<Range<usize>>,
    /// One column's sums, when nobody needs them for longer.
    column: Cells,
}

impl Default for HistogramScratch {
    fn default() -> Self {
        let (spills, spilled) = (zeroed_cells(0), vec![0..0; panel_columns(Width::Narrow)]);
        Self {
            tables: Vec::new(),
            staging: bytemuck::zeroed_box(),
            lines: vec![0; BATCH_ROWS],
            spills,
            spilled,
            column: zeroed_cells(0),
        }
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
        use_limbs(&mut builder.scratch.tables, layout, &mut builder.limbs, 1);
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
                    self.add_batch(source, pairs, &batch[..len], &upcoming[..upcoming_len]);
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
                    self.finish_column(column, true, 0);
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
                    let has_sums = self.written >> column & 1 == 1 || !self.scratch.spilled[column].is_empty();
                    if self.limbs > 1 || has_sums || !table.hand_over(workers, words) {
                        words.fill(0);
                        self.finish_column(column, true, 0);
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
        use_limbs(&mut self.scratch.tables, self.layout, &mut self.limbs, 1);
        self.isa.run(
            #[inline(always)]
            || {
                for (column, words) in sums {
                    Table(&mut self.scratch.tables[0][self.layout.tables(column..column + 1)]).take_over(words);
                }
            },
        );
    }

    /// Completes one column's sums, but for its last `light` bins, which may have no spills and only one limb. Unless
    /// the sums are to be kept, they may never touch `cells`, and so stay in cache.
    #[inline(always)]
    fn finish_column(&mut self, column: usize, keep: bool, light: usize) -> (&mut [i64], Table<'_>) {
        let (part, mut written) = (self.layout.column(column), self.written >> column & 1 == 1);
        let HistogramScratch { tables, spills, spilled, column: unkept, .. } = self.scratch;
        let (bins, own) = (part.len() / 3, self.layout.tables(column..column + 1));
        let sums = if keep || written { &mut self.cells[part.clone()] } else { &mut unkept[..part.len()] };
        for (limb, tables) in tables[..self.limbs].iter_mut().enumerate().filter(|_| light < bins) {
            let (mut table, lanes) = (Table(&mut tables[own.clone()]), &mut Lanes::of_mut(sums));
            if std::mem::replace(&mut written, true) {
                table.drain::<false>(limb, 0..bins - light, lanes);
            } else {
                table.drain::<true>(limb, 0..bins - light, lanes);
            }
        }
        let spilled = std::mem::take(&mut spilled[column]);
        if !spilled.is_empty() {
            for (sums, spills) in sums.chunks_mut(bins).zip(spills[part].chunks_mut(bins)) {
                sums[spilled.clone()]
                    .iter_mut()
                    .zip(&mut spills[spilled.clone()])
                    .for_each(|(sum, spill)| *sum += std::mem::take(spill));
            }
        }
        self.written |= u64::from(keep) << column;
        (sums, Table(tables.first_mut().and_then(|tables| tables.get_mut(own)).unwrap_or_default()))
    }

    /// Like [`Self::finish_column`], for the sums of all bins up to each. `isa` is the builder's, as a constant.
    #[inline(always)]
    pub fn running_sums(&mut self, isa: Isa, column: usize, keep: bool) -> &mut [i64] {
        let (bins, mut light) = (self.layout.column(column).len() / 3, 0);
        if self.limbs == 1 && self.written >> column & 1 == 0 {
            let mut table = Table(&mut self.scratch.tables[0][self.layout.tables(column..column + 1)]);
            light = match (isa.level(), self.batches) {
                (Simd::Avx2, 1) => bins,
                (Simd::Avx2, _) if bins <= NARROW_BINS => {
                    bins - table.light_from(bins).max(self.scratch.spilled[column].end)
                }
                // All of one batch fits a cell, so its three sums can run as one.
                (_, 1) => {
                    table.accumulate(isa, bins);
                    return self.finish_column(column, keep, 0).0;
                }
                _ => 0,
            };
        }
        let (sums, mut table) = self.finish_column(column, keep, light);
        Lanes::of_mut(sums).part(0..bins - light).accumulate(isa);
        if light > 0 {
            table.drain_running(isa, bins - light, &mut Lanes::of_mut(sums));
        }
        sums
    }

    #[inline(always)]
    fn add_batch(&mut self, source: BinSource, pairs: &[GradientPair], rows: &[u32], upcoming: &[u32]) {
        let Self { isa, scale, layout, .. } = *self;
        let HistogramScratch { tables, staging, lines, spills, spilled, .. } = self.scratch;
        let mut batch = staging.stage(isa, layout, source, pairs, rows);
        let limbs = batch.pack_whole(isa, scale);
        use_limbs(tables, layout, &mut self.limbs, limbs);
        self.batches += 1;
        if self.batches == 2 && spills.len() < layout.len() {
            spills.resize(layout.len(), 0);
        }
        let mut upcoming = Upcoming::new(upcoming, lines, (source, pairs), limbs * batch.passes(layout).len());
        for (limb, tables) in tables[..limbs].iter_mut().enumerate() {
            if limbs > 1 {
                batch.pack_limb(isa, scale, limb, limb + 1 == limbs);
            }
            for (pass, columns) in batch.passes(layout).enumerate() {
                // This also brings the tables into the first-level cache, in order.
                for column in columns.clone().filter(|_| self.batches > 1) {
                    let mut table = Table(&mut tables[layout.tables(column..column + 1)]);
                    table.make_room(limb, &mut spills[layout.column(column)], &mut spilled[column]);
                }
                batch.add(pass, layout.width, columns.len(), &mut tables[layout.tables(columns)], &mut upcoming);
            }
        }
    }
}

/// Raises the limbs that are `in_use` to so many, and sees that each has `tables` for the `layout`.
fn use_limbs(tables: &mut Vec<Tables>, layout: &Layout, in_use: &mut usize, limbs: usize) {
    let needed = layout.tables(0..layout.columns()).end;
    for limb in *in_use..limbs {
        tables.resize_with(tables.len().max(limb + 1), || AVec::new(LINE_BYTES));
        if tables[limb].len() < needed {
            tables[limb].resize(needed, EMPTY_CELL);
        }
    }
    *in_use = limbs.max(*in_use);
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
    use crate::binning::panel::{Panel, interleave};
    use crate::learn::quantize::Sums;
    use crate::testing::Noise;

    const ROWS: usize = 800;

    /// Checks the kernel against the plain loop, on `rows` random rows whose gradients `draw` gives.
    fn check(columns: usize, bins: usize, rows: usize, mut draw: impl FnMut(&mut Noise) -> (f64, f64)) {
        let mut noise = Noise::new((columns * rows) as u64);
        let data: Vec<Vec<u16>> = (0..columns).map(|_| (0..ROWS).map(|_| noise.below(bins) as u16).collect()).collect();
        let (width, layout) = (Width::of(bins), Layout::new(columns, bins));
        let mut panel = Panel::zeroed(width, ROWS, columns).unwrap();
        if width == Width::Wide {
            interleave(width, &Vec::from_iter(data.iter().map(Vec::as_slice)), &mut panel.words);
        } else {
            let bytes = Vec::from_iter(data.iter().map(|bins| Vec::from_iter(bins.iter().map(|&bin| bin as u8))));
            interleave(width, &Vec::from_iter(bytes.iter().map(Vec::as_slice)), &mut panel.words);
        }
        let pairs =
            (0..ROWS).map(|_| draw(&mut noise)).map(|(g, h)| GradientPair { gradient: g as f32, hessian: h as f32 });
        let pairs: Vec<_> = pairs.collect();
        // Every other batch that could be is a run.
        let is_in_run = |at: usize| at / BATCH_ROWS % 2 == columns % 2;
        let listed = (0..rows).map(|at| if is_in_run(at) { 9 + at % BATCH_ROWS } else { noise.below(ROWS) } as u32);
        let listed = Vec::from_iter(listed);

        let mut expected = vec![vec![Sums::default(); bins]; columns];
        for (column, expected) in data.iter().zip(&mut expected) {
            for &row in &listed {
                let GradientPair { gradient, hessian } = pairs[row as usize];
                let sums = &mut expected[usize::from(column[row as usize])];
                *sums = *sums + Sums { gradient: gradient as i64, hessian: hessian as i64, rows: 1 };
            }
        }
        let largest = pairs.iter().fold(1.0, |most, pair| pair.gradient.abs().max(pair.hessian).max(most));
        let scale = Scale { gradient: 1.0, hessian: 1.0, bits: largest.log2().ceil() as u32 };
        let mut scratch = HistogramScratch::default();
        for isa in Isa::supported() {
            let mut builder = HistogramBuilder::new(isa, scale, &layout, &mut scratch);
            let mut batches = listed.chunks(BATCH_ROWS);
            builder.add_rows(BinSource::Panel(&panel), &pairs, |batch| {
                let rows = batches.next().unwrap_or_default();
                batch[..rows.len()].copy_from_slice(rows);
                rows.len()
            });
            let found = (0..columns).map(|column| {
                let (keep, is_running) = (column % 2 == 0, !(column + rows).is_multiple_of(3));
                let sums = if is_running {
                    builder.running_sums(isa, column, keep)
                } else {
                    builder.finish_column(column, keep, 0).0
                };
                let lanes = Lanes::of(sums);
                let before = |bin: usize| if is_running && bin > 0 { lanes.at(bin - 1) } else { Sums::default() };
                (0..bins).map(|bin| lanes.at(bin) - before(bin)).collect()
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
        for bits in [17, 18, 30, 31, 33, 34, 47, 50] {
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
