//! A job's work on a panel of dense columns.

use std::ops::Range;

use super::margins::margins;
use super::scattered::{Scattered, members};
use super::{Finding, Job, Step, Wanted};
use crate::binning::NARROW_BINS;
use crate::binning::panel::{Panel, column_bytes};
use crate::binning::schema::Schema;
use crate::dataset::{PanelPages, Track};
use crate::learn::cursor::RowCursor;
use crate::learn::histogram::{
    self, BinSource, Cells, HistogramBuilder, HistogramScratch, Lanes, Layout, zeroed_cells,
};
use crate::learn::split::{Candidate, Criteria, Search};
use crate::simd::prefetch;

/// What the tree that is being grown sums of one panel.
#[derive(Default)]
pub(super) struct PanelPlan {
    /// The tracks that it may split on, by their place in the panel.
    pub tracks: Vec<usize>,
    /// The byte of a row at which each of those starts.
    pub bytes: Vec<usize>,
    pub layout: Layout,
}

impl PanelPlan {
    /// Changes nothing within a tree, whose histograms must all have one layout.
    pub fn update(&mut self, panel: &PanelPages, schema: &Schema, criteria: &Criteria) {
        let all = &panel.tracks;
        let used = (0..all.len()).filter(|&at| all[at].has_any(&|column| criteria.tree_uses(column)));
        if !used.clone().eq(self.tracks.iter().copied()) {
            self.tracks = used.collect();
            self.bytes = column_bytes(panel.width, all.len())
                .enumerate()
                .filter(|(at, _)| self.tracks.contains(at))
                .map(|(_, byte)| byte)
                .collect();
            let bin_counts = (0..all.len()).map(|at| self.tracks.contains(&at).then(|| all[at].bin_count(schema)));
            self.layout.rearrange(panel.width, &Vec::from_iter(bin_counts));
        }
    }
}

/// The search of one node's tracks in a panel.
pub(super) struct NodeSearch<'a> {
    step: &'a Step<'a>,
    wanted: Wanted,
    pub lone: Search<'a>,
    best_shared: Option<Candidate>,
}

#[repr(align(64))]
struct Aligned<T>(T);

impl Step<'_> {
    pub(super) fn run_on_panel(
        &self,
        (panel, plan): (&PanelPages, &PanelPlan),
        job: &Job,
        part: Range<usize>,
        scratch: &mut HistogramScratch,
    ) -> Option<[Option<Finding>; 2]> {
        let layout = &plan.layout;
        let mut builder = HistogramBuilder::new(self.isa, self.gradients.scale, layout, scratch);
        if !plan.tracks.is_empty() {
            self.add_rows(&panel.pages, 0, job, part.clone(), &mut builder);
        }
        if part.len() < job.rows {
            builder.finish();
            builder.cells =
                job.merge(std::mem::replace(&mut builder.cells, zeroed_cells(0)), part.len(), |cells, other| {
                    self.isa.run(
                        #[inline(always)]
                        || histogram::add(cells, &other),
                    );
                    layout.give_back(other);
                })?;
        }
        Some(self.search_panel(&panel.tracks, plan, job, builder))
    }

    /// Adds `part` of the rows, counted in their order, that the job has in some `pages` from the `first` on.
    pub(super) fn add_rows(
        &self,
        pages: &[Panel],
        first: usize,
        job: &Job,
        part: Range<usize>,
        builder: &mut HistogramBuilder,
    ) {
        let mut cursor = RowCursor { node: job.built.node, skip: part.start, wanted: part.len() };
        for ((page, mut blocks), bins) in self.rows.pages_in(first..first + pages.len()).zip(pages) {
            if cursor.seek(&mut blocks) {
                builder.add_rows(
                    BinSource::Panel(bins),
                    &self.gradients.pairs[page.rows()],
                    #[inline(always)]
                    |batch| cursor.fill(&mut blocks, batch),
                );
            }
        }
    }

    pub(super) fn search_panel(
        &self,
        tracks: &[Track],
        PanelPlan { tracks: used, layout, .. }: &PanelPlan,
        job: &Job,
        mut builder: HistogramBuilder,
    ) -> [Option<Finding>; 2] {
        let mut derived = job.take_derived().map(|(wanted, cells)| (NodeSearch::new(self, wanted), cells));
        let (mut built, mut difference) = (NodeSearch::new(self, job.built), Aligned([0; 3 * NARROW_BINS]));
        self.isa.run_with_level(
            #[inline(always)]
            |isa| {
                for (at, track) in used.iter().map(|&track| &tracks[track]).enumerate() {
                    if !self.searches(job, at) {
                        continue;
                    }
                    let part = layout.column(at);
                    // Only a long wait drives the parent out of the cache.
                    if let Some((_, parent)) = derived.as_ref().filter(|_| job.work[0] > job.work[1]) {
                        parent[part.clone()].iter().step_by(8).for_each(|cell| prefetch(cell));
                    }
                    let own = builder.running_sums(isa, at, job.built.keep_histogram);
                    built.offer(track, Lanes::of(own));
                    let Some((sibling, cells)) = &mut derived else { continue };
                    let running = if sibling.wanted.keep_histogram || own.len() > difference.0.len() {
                        histogram::subtract(&mut cells[part.clone()], own);
                        &cells[part]
                    } else {
                        // Into a copy, so that the parent's cells need not be written back to memory.
                        let sums = cells[part].iter().zip(own.iter()).map(|(parent, own)| parent - own);
                        difference.0.iter_mut().zip(sums).for_each(|(cell, sum)| *cell = sum);
                        &difference.0[..own.len()]
                    };
                    sibling.offer(track, Lanes::of(running));
                }
            },
        );
        let finding = |(search, cells): (NodeSearch, Cells)| {
            let mut cells = Some(cells);
            if let Some(cells) = cells.take_if(|_| !search.wanted.keep_histogram) {
                layout.give_back(cells);
            }
            Finding { node: search.wanted.node, part: job.part, best: search.best(), cells }
        };
        [derived.map(finding), Some(finding((built, builder.cells)))]
    }
}

impl<'a> NodeSearch<'a> {
    pub fn new(step: &'a Step, wanted: Wanted) -> Self {
        Self { step, wanted, lone: Search::new(step.criteria, wanted.node, wanted.sums), best_shared: None }
    }

    pub fn best(self) -> Option<Candidate> {
        better(self.lone.best, self.best_shared)
    }

    #[inline(always)]
    pub fn offer(&mut self, track: &Track, running: Lanes<&[i64]>) {
        match *track {
            _ if !self.wanted.search => {}
            Track::Lone(column) => {
                self.lone.offer(column, self.step.rows.data.schema().mapper_of_column(column).kind(), running)
            }
            _ => self.offer_shared(track, running),
        }
    }

    /// Each part of a track that columns share has a search of its own, as a search takes its columns in order.
    #[inline(never)]
    fn offer_shared(&mut self, track: &Track, running: Lanes<&[i64]>) {
        let (isa, schema) = (self.step.isa, self.step.rows.data.schema());
        let start = || {
            let mut own = Scattered::new(self.step, self.wanted);
            self.lone.best.iter().chain(&self.best_shared).for_each(|rival| own.search.heed(rival));
            own
        };
        let best = match track {
            &Track::Lone(column) => {
                let mut search = start().search;
                isa.run(
                    #[inline(always)]
                    || search.offer(column, schema.mapper_of_column(column).kind(), running),
                );
                search.best
            }
            Track::Bundle(bundle) => {
                let mut own = start();
                members(schema, bundle).for_each(|member| _ = own.offer(member.column, member.bins(running)));
                own.search.best
            }
            Track::Pair(pair) => {
                let digits = pair.iter().zip(margins(schema, pair, running));
                return digits.for_each(|((track, _), running)| self.offer_shared(track, Lanes::of(&running)));
            }
        };
        self.best_shared = better(self.best_shared.take(), best);
    }
}

fn better(first: Option<Candidate>, second: Option<Candidate>) -> Option<Candidate> {
    match (&first, &second) {
        (Some(held), Some(rival)) if rival.beats(held) => second,
        _ => first.or(second),
    }
}
