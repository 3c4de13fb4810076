//! From a batch of new nodes to their best splits, in one parallel step.
//!
//! A job is one node's histogram of one panel. A large job is cut into several tasks by rows. Whichever task ends
//! a job goes straight on, while the histogram is in its cache, to subtract it from the parent's and search both.

use std::ops::Range;
use std::sync::Mutex;

use super::blocks::PagedRows;
use super::histogram::{self, BinSource, Cells, HistogramBuilder, HistogramScratch, Layout};
use super::partition::Block;
use super::quantize::{Quantized, Sums};
use super::split::{Candidate, Criteria, Search};
use crate::base::workers::{Workers, lock, ranges};
use crate::binning::schema::Schema;
use crate::simd::Isa;

/// A task smaller than this many additions spends too much of its time merging its histogram.
const LEAST_TASK_WORK: usize = 1 << 17;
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
        let threads = (2 * total_work / LEAST_TASK_WORK).clamp(1, self.scratches.len());
        let task_work = if threads == 1 { usize::MAX } else { (total_work / (8 * threads)).max(LEAST_TASK_WORK) };
        let mut tasks = Vec::new();
        for job in &jobs {
            let task_rows = job.rows().div_ceil((job.rows() * layout(job).columns()).div_ceil(task_work));
            tasks.extend(ranges(job.rows(), task_rows).map(|part| (job, part)));
        }
        // The largest first, so that the threads end together.
        tasks.sort_by_key(|(job, part)| std::cmp::Reverse(work(job, part.len())));

        let step = Step { isa: self.isa, panels: &self.panels, rows, gradients, criteria };
        let found = workers.map_with(&mut self.scratches[..threads], tasks, |scratch, (job, part)| {
            let cells = step.build(job, part.clone(), scratch);
            step.merge(job, cells, part.len()).map(|cells| step.search(job, cells))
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
    fn build(&self, job: &Job, part: Range<usize>, scratch: &mut HistogramScratch) -> Cells {
        let mut builder = HistogramBuilder::new(self.isa, self.gradients.scale, &self.panels[job.panel].1, scratch);
        let mut cursor = RowCursor { node: job.built.node, skip: part.start, wanted: part.len() };
        for (page, mut blocks) in self.rows.pages() {
            let (source, pairs) = (BinSource::Panel(page.panel(job.panel)), &self.gradients.pairs[page.rows()]);
            builder.add_rows(
                source,
                pairs,
                #[inline(always)]
                |out| cursor.fill(&mut blocks, out),
            );
        }
        builder.finish()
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

    fn search(&self, job: &Job, mut cells: Cells) -> [Option<Finding>; 2] {
        let (columns, layout) = &self.panels[job.panel];
        let schema = self.rows.data.schema();
        let mut derived =
            lock(&job.derived).take().map(|(wanted, cells)| (wanted, cells, Search::new(self.criteria, wanted.sums)));
        let mut search = Search::new(self.criteria, job.built.sums);
        self.isa.run(
            #[inline(always)]
            || {
                for (at, column) in columns.clone().enumerate() {
                    let kind = schema.mapper_of_column(column).kind();
                    layout.column_mut(&mut cells, at).accumulate();
                    if job.built.search {
                        search.offer(column, kind, layout.column(&cells, at));
                    }
                    if let Some((_, sibling_cells, sibling_search)) = &mut derived {
                        layout.column_mut(sibling_cells, at).subtract(layout.column(&cells, at));
                        sibling_search.offer(column, kind, layout.column(sibling_cells, at));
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
        [derived.map(finding), Some(finding((job.built, cells, search)))]
    }
}

/// Reads `wanted` rows of a node, after the first `skip`, across blocks and pages.
struct RowCursor {
    node: usize,
    skip: usize,
    wanted: usize,
}

impl RowCursor {
    /// Fills `out` with rows numbered within their page, dropping from `blocks` those that it finishes.
    #[inline(always)]
    fn fill(&mut self, blocks: &mut &[Block], out: &mut [u32]) -> usize {
        let (room, mut filled) = (self.wanted.min(out.len()), 0);
        while let Some(block) = blocks.first().filter(|_| filled < room) {
            let rows = block.rows(self.node);
            if self.skip >= rows.len() {
                (self.skip, *blocks) = (self.skip - rows.len(), &blocks[1..]);
                continue;
            }
            let taken = (rows.len() - self.skip).min(room - filled);
            for (out, &row) in out[filled..].iter_mut().zip(&rows[self.skip..][..taken]) {
                *out = block.span.start as u32 + u32::from(row);
            }
            (self.skip, filled) = (self.skip + taken, filled + taken);
        }
        self.wanted -= filled;
        filled
    }
}
