//! One panel's histogram, built batch by batch in packed cells and drained into 64-bit sums.

use super::batch::{BinSource, Staged, Upcoming};
use super::packed::{BATCH_ROWS, RUN_BINS, Table};
use super::{Cells, Lanes, Layout};
use crate::GradientPair;
use crate::base::limits::MAX_BINS;
use crate::binning::panel::tiles;
use crate::learn::quantize::Scale;
use crate::simd::Isa;

/// One thread's working memory. Its tables are empty between histograms.
pub(crate) struct HistogramScratch {
    /// For each limb, a table for each column.
    tables: Vec<Vec<Table>>,
    staged: Box<Staged>,
    /// One column's sums, when nobody needs them for longer.
    column: Cells,
}

impl Default for HistogramScratch {
    fn default() -> Self {
        Self { tables: Vec::new(), staged: Box::new(Staged::EMPTY), column: vec![0; 3 * MAX_BINS] }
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
}

impl<'a> HistogramBuilder<'a> {
    pub fn new(isa: Isa, scale: Scale, layout: &'a Layout, scratch: &'a mut HistogramScratch) -> Self {
        let mut builder = Self { isa, scale, layout, scratch, cells: layout.take(), written: 0, limbs: 0 };
        builder.use_limbs(1);
        builder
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

    /// Completes one column's sums. Unless they are to be kept, they may never touch `cells`, and so stay in cache.
    #[inline(always)]
    pub fn finish_column(&mut self, column: usize, keep: bool) -> &mut [i64] {
        let (part, mut written) = (self.layout.column(column), self.written >> column & 1 == 1);
        let sums = if keep || written { &mut self.cells[part] } else { &mut self.scratch.column[..part.len()] };
        for (limb, tables) in self.scratch.tables[..self.limbs].iter_mut().enumerate() {
            let (bins, lanes) = (0..sums.len() / 3, &mut Lanes::of_mut(sums));
            if std::mem::replace(&mut written, true) {
                tables[column].drain::<false>(limb, bins, lanes);
            } else {
                tables[column].drain::<true>(limb, bins, lanes);
            }
        }
        self.written |= u64::from(keep) << column;
        sums
    }

    #[inline(always)]
    fn add_staged(&mut self, source: BinSource, pairs: &[GradientPair], upcoming: &[u32]) {
        let Self { isa, scale, layout, .. } = *self;
        let limbs = self.scratch.staged.pack_whole(isa, scale);
        self.use_limbs(limbs);
        let HistogramScratch { tables, staged, .. } = self.scratch;
        let mut upcoming = Upcoming::new(upcoming, source, pairs, limbs * tiles(layout.columns()).len());
        for (limb, tables) in tables[..limbs].iter_mut().enumerate() {
            if limbs > 1 {
                staged.pack_limb(isa, scale, limb, limb + 1 == limbs);
            }
            for (tile, columns) in tiles(layout.columns()).enumerate() {
                staged.add_tile(tile, &mut tables[columns.clone()], &mut upcoming);
                for column in columns {
                    make_room(
                        &mut tables[column],
                        limb,
                        &mut self.cells[layout.column(column)],
                        &mut self.written,
                        column,
                    );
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
}

/// Drains the cells of one column that another batch could overflow.
#[inline(always)]
fn make_room(table: &mut Table, limb: usize, sums: &mut [i64], written: &mut u64, column: usize) {
    let bins = sums.len() / 3;
    let mut crowded = table.crowded_runs(bins);
    if crowded != 0 && *written >> column & 1 == 0 {
        *written |= 1 << column;
        return table.drain::<true>(limb, 0..bins, &mut Lanes::of_mut(sums));
    }
    while crowded != 0 {
        let start = crowded.trailing_zeros() as usize * RUN_BINS;
        table.drain::<false>(limb, start..bins.min(start + RUN_BINS), &mut Lanes::of_mut(sums));
        crowded &= crowded - 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::binning::panel::{Panel, interleave};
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
        (0..40).for_each(|rows| check(5, 7, rows, up_to(16)));
    }

    #[test]
    fn wide_values_are_summed_exactly() {
        for bits in [17, 18, 30, 33, 34, 47, 50] {
            check(9, 11, 3_000, up_to(bits));
        }
        check(2, 100, 60_000, up_to(17));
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
