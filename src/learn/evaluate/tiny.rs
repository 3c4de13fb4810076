//! A job on so few rows that most bins are empty. Its time follows the rows: only the bins that they reach are searched.

use smallvec::SmallVec;

use super::panel::{NodeSearch, PanelPlan};
use super::{Finding, Job, Step};
use crate::binning::NARROW_BINS;
use crate::dataset::{PanelPages, Track};
use crate::learn::histogram::Lanes;
use crate::learn::quantize::Sums;
use crate::{Bin, BinKind, BinRule};

/// Above this, whole histograms are quicker.
pub(super) const TINY_ROWS: usize = 56;

/// One thread's working memory.
pub(super) struct TinyScratch {
    /// All 0 between columns.
    sums: Box<[Sums; NARROW_BINS]>,
    /// The bins that a column's rows reach, in order.
    reached: Vec<u8>,
    running: Vec<i64>,
}

impl Default for TinyScratch {
    fn default() -> Self {
        Self { sums: Box::new([Sums::default(); NARROW_BINS]), reached: Vec::new(), running: vec![0; 3 * NARROW_BINS] }
    }
}

impl Step<'_> {
    pub(super) fn run_tiny(
        &self,
        (panel, plan): (&PanelPages, &PanelPlan),
        job: &Job,
        scratch: &mut TinyScratch,
    ) -> Finding {
        let mut rows = SmallVec::<[(&[u64], Sums); TINY_ROWS.next_power_of_two()]>::new();
        for ((page, blocks), bins) in self.rows.pages().zip(&panel.pages) {
            let (pairs, words) = (&self.gradients.pairs[page.rows()], &bins.words[..]);
            for block in blocks {
                rows.extend(block.rows(job.built.node).iter().map(|&row| {
                    let row = block.span.start + usize::from(row);
                    let (gradient, hessian) = self.gradients.scale.round(pairs[row]);
                    (&words[row * bins.stride..][..bins.stride], Sums { gradient, hessian, rows: 1 })
                }));
            }
        }
        let (schema, mut search) = (self.rows.data.schema(), NodeSearch::new(self, job.built));
        self.isa.run_with_level(
            #[inline(always)]
            |isa| {
                for (&track, &byte) in plan.tracks.iter().zip(&plan.bytes) {
                    scratch.add(rows.iter().map(|&(bins, sums)| ((bins[byte / 8] >> (8 * (byte % 8))) as u8, sums)));
                    match panel.tracks[track] {
                        Track::Lone(column) if schema.mapper_of_column(column).kind() == BinKind::Numeric => {
                            let missing_bin = schema.mapper_of_column(column).missing_bin() as u8;
                            scratch.offer_reached(&mut search, column, missing_bin);
                        }
                        ref track => {
                            let running = scratch.drain_all(track.bin_count(schema));
                            Lanes::of_mut(running).accumulate(isa);
                            search.offer(track, Lanes::of(running));
                        }
                    }
                }
            },
        );
        Finding { node: job.built.node, part: job.part, best: search.best(), cells: None }
    }
}

impl TinyScratch {
    #[inline(always)]
    fn add(&mut self, rows: impl Iterator<Item = (u8, Sums)>) {
        let mut is_reached = [0u64; NARROW_BINS / 64];
        for (bin, sums) in rows {
            self.sums[usize::from(bin)] = self.sums[usize::from(bin)] + sums;
            is_reached[usize::from(bin / 64)] |= 1 << (bin % 64);
        }
        self.reached.clear();
        for (first, mut word) in [0, 64, 128, 192].into_iter().zip(is_reached) {
            let (start, count) = (self.reached.len(), word.count_ones() as usize);
            // Eight at a time, so that the loop's length is seldom a surprise.
            for _ in 0..count.div_ceil(8).max(1) {
                self.reached.extend_from_slice(&std::array::from_fn::<u8, 8, _>(|_| {
                    let bin = (word.trailing_zeros() as u8).wrapping_add(first);
                    word &= word.wrapping_sub(1);
                    bin
                }));
            }
            self.reached.truncate(start + count);
        }
    }

    fn drain_all(&mut self, bins: usize) -> &mut [i64] {
        let running = &mut self.running[..3 * bins];
        running.fill(0);
        let mut lanes = Lanes::of_mut(running);
        self.reached
            .iter()
            .map(|&bin| usize::from(bin))
            .for_each(|bin| lanes.set(bin, std::mem::take(&mut self.sums[bin])));
        running
    }

    /// Offers a numeric column as if it had no other bins, and then puts the threshold in terms of them all.
    #[inline(always)]
    fn offer_reached(&mut self, search: &mut NodeSearch, column: usize, missing_bin: u8) {
        if self.reached.last() != Some(&missing_bin) {
            self.reached.push(missing_bin);
        }
        let running = &mut self.running[..3 * self.reached.len()];
        let (mut lanes, mut sum) = (Lanes::of_mut(running), Sums::default());
        for (((gradient, hessian), rows), &bin) in lanes.cells().zip(&self.reached) {
            sum = sum + std::mem::take(&mut self.sums[usize::from(bin)]);
            (*gradient, *hessian, *rows) = (sum.gradient, sum.hessian, sum.rows);
        }
        if self.reached.len() > 1 {
            search.lone.offer(column, BinKind::Numeric, Lanes::of(running));
        }
        let criteria = search.lone.criteria;
        if let Some(best) = search.lone.best.as_mut().filter(|best| best.column == column)
            && let BinRule::AtMost(last) = &mut best.rule
        {
            let (bin, next) = (self.reached[usize::from(*last)], self.reached[usize::from(*last) + 1]);
            *last = criteria.threshold_between(bin.into(), next.into(), missing_bin.into(), best.missing_left) as Bin;
        }
    }
}
