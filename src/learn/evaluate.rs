//! From a batch of new nodes to their best splits, in one parallel step.
//!
//! A job is one node's histogram of one panel. A large job is cut into several tasks by rows. Whichever task ends
//! a job goes straight on, while the histogram is in its cache, to subtract it from the parent's and search both.

use std::ops::Range;
use std::sync::Mutex;

use super::blocks::PagedRows;
use super::cursor::RowCursor;
use super::histogram::{self, BinSource, Cells, HistogramBuilder, HistogramScratch, Lanes, Layout};
use super::quantize::{Quantized, Sums};
use super::split::{Candidate, Criteria, Search};
use crate::base::workers::{Workers, lock, ranges};
use crate::binning::schema::Schema;
use crate::simd::Isa;

/// A task smaller than this many additions spends too much of its time merging its histogram.
const LEAST_TASK_WORK: usize = 1 << 17;
/// Fewer additions than this take no longer than waking another thread.
const WORK_PER_THREAD: usize = 1 << 18;
/// Draining and searching a bin costs about this many additions.
const BIN_WORK: usize = 4;

/// A node's running sums, panel by panel.
pub(super) type NodeHistogram = Vec<Cells>;

/// What is wanted of one node.
#[derive(Clone, Copy)]
pub(super) struct Wanted {
    pub node: usize,
    pub sums: Sums,
    pub search: bool,
    pub keep_histogram: bool,
}

/// A node whose histogram is built from its rows, and perhaps its sibling, with the parent's to subtract it from.
pub(super) struct Request {
    pub built: Wanted,
    pub derived: Option<(Wanted, NodeHistogram)>,
}

/// What was found for one node in one panel.
pub(super) struct Finding {
    pub node: usize,
    pub panel: usize,
    pub best: Option<Candidate>,
    pub cells: Option<Cells>,
}

pub(super) struct Evaluator {
    isa: Isa,
    /// Each panel's columns and layout.
    panels: Vec<(Range<usize>, Layout)>,
    scratches: Vec<HistogramScratch>,
}

struct Job {
    panel: usize,
    built: Wanted,
    derived: Mutex<Option<(Wanted, Cells)>>,
    /// The sum of some finished tasks, and their rows.
    partial: Mutex<Option<(Cells, usize)>>,
}

/// What the tasks of one step share.
struct Step<'a> {
    isa: Isa,
    panels: &'a [(Range<usize>, Layout)],
    rows: &'a PagedRows,
    gradients: &'a Quantized<'a>,
    criteria: &'a Criteria,
}

impl Evaluator {
    pub fn new(schema: &Schema, isa: Isa, threads: usize) -> Self {
        let layout =
            |columns: Range<usize>| Layout::new(columns.map(|column| schema.mapper_of_column(column).bin_count()));
        let panels = schema.panels().map(|columns| (columns.clone(), layout(columns))).collect();
        Self { isa, panels, scratches: (0..threads).map(|_| HistogramScratch::default()).collect() }
    }

    pub fn histogram_bytes(&self) -> usize {
        self.panels.iter().map(|(_, layout)| layout.bytes()).sum()
    }

    pub fn give_back(&self, histogram: NodeHistogram) {
        self.panels.iter().zip(histogram).for_each(|((_, layout), cells)| layout.give_back(cells));
    }

    /// The findings for every wanted node, by node and then by panel.
    pub fn evaluate(
        &mut self,
        requests: Vec<Request>,
        rows: &PagedRows,
        gradients: &Quantized,
        criteria: &Criteria,
        workers: &Workers,
    ) -> Vec<Finding> {
        let mut jobs = Vec::new();
        for Request { built, derived } in requests {
            let (sibling, parent) = derived.unzip();
            let mut parent = parent.into_iter().flatten();
            jobs.extend((0..self.panels.len()).map(|panel| Job {
                panel,
                built,
                derived: sibling.zip(parent.next()).into(),
                partial: Mutex::default(),
            }));
        }
        let layout = |job: &Job| &self.panels[job.panel].1;
        let work = |job: &Job, rows: usize| rows * layout(job).columns() + BIN_WORK * layout(job).bins();
        let total_work: usize = jobs.iter().map(|job| work(job, job.rows())).sum();
        let threads = total_work.div_ceil(WORK_PER_THREAD).clamp(1, self.scratches.len());
        let task_work = if threads == 1 { usize::MAX } else { (total_work / (4 * threads)).max(LEAST_TASK_WORK) };
        let mut tasks = Vec::new();
        for job in &jobs {
            let task_rows = job.rows().div_ceil((job.rows() * layout(job).columns()).div_ceil(task_work));
            tasks.extend(ranges(job.rows(), task_rows).map(|part| (job, part)));
        }
        // The largest first, so that the threads end together.
        tasks.sort_by_key(|(job, part)| std::cmp::Reverse(work(job, part.len())));

        let step = Step { isa: self.isa, panels: &self.panels, rows, gradients, criteria };
        let found = workers.map_with(&mut self.scratches[..threads], tasks, |scratch, (job, part)| {
            let mut builder = step.build(job, part.clone(), scratch);
            if part.len() < job.rows() {
                builder.finish();
                builder.cells = step.merge(job, std::mem::take(&mut builder.cells), part.len())?;
            }
            Some(step.search(job, builder))
        });
        let mut findings = Vec::from_iter(found.into_iter().flatten().flatten().flatten());
        findings.sort_unstable_by_key(|finding| (finding.node, finding.panel));
        findings
    }
}

impl Job {
    fn rows(&self) -> usize {
        self.built.sums.rows as usize
    }
}

impl Step<'_> {
    /// The histogram of `part` of the job's rows, counted in their order.
    fn build<'a>(&'a self, job: &Job, part: Range<usize>, scratch: &'a mut HistogramScratch) -> HistogramBuilder<'a> {
        let mut builder = HistogramBuilder::new(self.isa, self.gradients.scale, &self.panels[job.panel].1, scratch);
        let mut cursor = RowCursor { node: job.built.node, skip: part.start, wanted: part.len() };
        for (page, mut blocks) in self.rows.pages() {
            if !cursor.seek(&mut blocks) {
                continue;
            }
            let (source, pairs) = (BinSource::Panel(page.panel(job.panel)), &self.gradients.pairs[page.rows()]);
            builder.add_rows(
                source,
                pairs,
                #[inline(always)]
                |batch| cursor.fill(&mut blocks, batch),
            );
        }
        builder
    }

    /// Adds one task's histogram of `rows` rows to the job's, and returns that if it is now whole.
    fn merge(&self, job: &Job, mut cells: Cells, mut rows: usize) -> Option<Cells> {
        while rows < job.rows() {
            let mut partial = lock(&job.partial);
            let Some((other, other_rows)) = partial.take() else {
                *partial = Some((cells, rows));
                return None;
            };
            drop(partial);
            self.isa.run(
                #[inline(always)]
                || histogram::add(&mut cells, &other),
            );
            self.panels[job.panel].1.give_back(other);
            rows += other_rows;
        }
        Some(cells)
    }

    fn search(&self, job: &Job, mut builder: HistogramBuilder) -> [Option<Finding>; 2] {
        let (columns, layout) = &self.panels[job.panel];
        let schema = self.rows.data.schema();
        let mut derived =
            lock(&job.derived).take().map(|(wanted, cells)| (wanted, cells, Search::new(self.criteria, wanted.sums)));
        let (mut search, mut difference) = (Search::new(self.criteria, job.built.sums), Vec::new());
        self.isa.run(
            #[inline(always)]
            || {
                for (at, column) in columns.clone().enumerate() {
                    let kind = schema.mapper_of_column(column).kind();
                    let (own, part) = (builder.finish_column(at, job.built.keep_histogram), layout.column(at));
                    let parent = derived.as_ref().map_or(&[][..], |(_, cells, _)| &cells[part.clone()]);
                    Lanes::of_mut(own).accumulate(parent);
                    if job.built.search {
                        search.offer(column, kind, Lanes::of(own));
                    }
                    let Some((sibling, cells, sibling_search)) = &mut derived else { continue };
                    if sibling.keep_histogram {
                        histogram::subtract(&mut cells[part.clone()], own);
                        sibling_search.offer(column, kind, Lanes::of(&cells[part]));
                    } else {
                        // Into a copy, so that the parent's cells need not be written back to memory.
                        difference.clear();
                        difference.extend(cells[part].iter().zip(own.iter()).map(|(parent, own)| parent - own));
                        sibling_search.offer(column, kind, Lanes::of(&difference));
                    }
                }
            },
        );
        let finding = |(wanted, cells, search): (Wanted, Cells, Search)| {
            let mut cells = Some(cells);
            if let Some(cells) = cells.take_if(|_| !wanted.keep_histogram) {
                layout.give_back(cells);
            }
            Finding { node: wanted.node, panel: job.panel, best: search.best, cells }
        };
        [derived.map(finding), Some(finding((job.built, builder.cells, search)))]
    }
}
