//! From a batch of new nodes to their best splits, in one parallel step.
//!
//! A job is one node's histogram of one *part* of the columns: a panel or a shard. A large job is cut into several
//! tasks by rows. Whichever task ends a job goes straight on, while the histogram is in its cache, to subtract it from
//! the parent's and search both.
//!
//! Rows on a disk or on other workers take [several steps](staged) instead.

mod exchange;
mod joint;
mod margins;
mod panel;
mod scattered;
mod shard;
mod staged;
mod tiny;

use std::ops::Range;
use std::sync::{Arc, Mutex};

use smallvec::SmallVec;

pub(super) use self::joint::JointNode;
use self::panel::PanelPlan;
use self::tiny::{TINY_ROWS, TinyScratch};
use super::backend;
pub(super) use super::backend::Wanted;
use super::blocks::PagedRows;
use super::histogram::sparse::SparseScratch;
use super::histogram::{Cells, Drained, HistogramScratch};
use super::quantize::Quantized;
use super::split::{Candidate, Criteria};
use crate::base::workers::{Workers, lock, ranges};
use crate::binning::Width;
use crate::collective::Parcel;
use crate::dataset::{ByRow, PanelLoader, PanelPages, Shard};
use crate::simd::Isa;
use crate::{Dataset, Result};

/// A task smaller than this many additions spends too much of its time merging its histogram.
const LEAST_TASK_WORK: usize = 3 << 13;
/// Fewer additions than this take no longer than handing them to another thread.
const WORK_PER_THREAD: usize = 1 << 12;
/// Draining and searching a bin costs about this many additions.
const BIN_WORK: usize = 4;
/// So does an entry of a sparse column.
const ENTRY_WORK: usize = 4;

/// A node's histogram, part by part: running sums for each panel, and then a list for each shard.
pub(super) type NodeHistogram = SmallVec<[Cells; 2]>;

/// With the parent's histogram itself.
pub(super) type Request = backend::Request<NodeHistogram>;

/// What was found for one node in one part.
pub(super) struct Finding {
    pub node: usize,
    pub part: usize,
    pub best: Option<Candidate>,
    pub cells: Option<Cells>,
}

pub(super) struct Evaluator {
    isa: Isa,
    by_row: Arc<ByRow>,
    panels: Vec<PanelPlan>,
    /// The panels and the shards.
    parts: usize,
    histogram_bytes: usize,
    scratches: Vec<Scratch>,
    /// What goes to the other workers: packed cells, and then all else.
    parcels: [Parcel; 2],
}

/// One thread's working memory.
#[derive(Default)]
struct Scratch {
    dense: HistogramScratch,
    tiny: TinyScratch,
    sparse: SparseScratch,
    loader: PanelLoader,
}

struct Job {
    part: usize,
    built: Wanted,
    /// The rows of `built` that this worker has.
    rows: usize,
    /// Whether it needs no whole histogram of a panel.
    is_tiny: bool,
    /// About how many additions its rows take, and how many more its bins.
    work: [usize; 2],
    derived: Mutex<Option<(Wanted, Cells)>>,
    /// The sum of some finished tasks, and their rows.
    partial: Mutex<Option<(Cells, usize)>>,
    /// In stages, the sums that its tasks have left, for the next to go on from.
    sums: Mutex<Vec<Drained>>,
}

/// What the tasks of one step share.
struct Step<'a> {
    isa: Isa,
    rows: &'a PagedRows,
    gradients: &'a Quantized<'a>,
    criteria: &'a Criteria,
    by_row: &'a ByRow,
    panels: &'a [PanelPlan],
    /// This worker's place among those that divide the columns between them, and their number.
    searcher: [usize; 2],
}

impl Evaluator {
    pub fn new(data: &Dataset, isa: Isa, threads: usize) -> Result<Self> {
        let (schema, by_row) = (data.schema(), data.by_row(threads)?);
        let tracks = by_row.panels.iter().flat_map(|panel| &panel.tracks);
        let dense_cells: usize = tracks.map(|track| 3 * track.bin_count(schema)).sum();
        // The larger nodes reach about half of what the root does.
        let sparse_cells: usize = by_row.shards.iter().map(|shard| 2 * shard.keys.len().min(shard.entries)).sum();
        Ok(Self {
            isa,
            panels: by_row.panels.iter().map(|_| PanelPlan::default()).collect(),
            parts: by_row.panels.len() + by_row.shards.len(),
            histogram_bytes: (dense_cells + sparse_cells) * size_of::<i64>(),
            scratches: (0..threads).map(|_| Default::default()).collect(),
            parcels: Default::default(),
            by_row,
        })
    }

    /// Whether a step costs any of the workers a pass over a disk.
    pub fn reads_a_disk(&self) -> bool {
        self.by_row.is_on_a_disk
    }

    pub fn histogram_bytes(&self) -> usize {
        self.histogram_bytes
    }

    /// Takes one histogram, or several that follow each other.
    pub fn give_back(&self, histogram: NodeHistogram) {
        for (part, cells) in (0..self.parts).cycle().zip(histogram).filter(|&(part, _)| part < self.panels.len()) {
            self.panels[part].layout.give_back(cells);
        }
    }

    /// The findings for every wanted node, by node and then by part.
    ///
    /// Where anything is searched, the workers divide the columns, and each keeps only its own in its histograms.
    pub fn evaluate(
        &mut self,
        requests: Vec<Request>,
        rows: &PagedRows,
        gradients: &Quantized,
        criteria: &Criteria,
        workers: &Workers,
    ) -> Result<Vec<Finding>> {
        let (schema, group, by_row) = (rows.data.schema(), rows.data.group(), &*self.by_row);
        self.panels.iter_mut().zip(&by_row.panels).for_each(|(plan, panel)| plan.update(panel, schema, criteria));
        let searches = |it: &Request| it.built.search || it.derived.as_ref().is_some_and(|(sibling, _)| sibling.search);
        let searcher = if requests.iter().any(searches) { [group.rank(), group.size()] } else { [0, 1] };
        let is_staged = by_row.is_on_a_disk || !group.is_alone();
        let jobs = self.jobs(requests, rows, criteria, is_staged);
        let step = Step { isa: self.isa, rows, gradients, criteria, by_row, panels: &self.panels, searcher };
        let mut findings = match is_staged {
            true => step.run_in_stages(jobs, (&mut self.scratches, &mut self.parcels), workers)?,
            false => step.run_at_once(&jobs, &mut self.scratches, workers),
        };
        findings.sort_unstable_by_key(|finding| (finding.node, finding.part));
        Ok(findings)
    }

    fn jobs(&self, requests: Vec<Request>, rows: &PagedRows, criteria: &Criteria, is_staged: bool) -> Vec<Job> {
        let (shards, mut jobs) = (&self.by_row.shards, Vec::with_capacity(requests.len() * self.parts));
        for Request { built, derived } in requests {
            let (sibling, parent) = derived.unzip();
            let mut parent = parent.into_iter().flatten();
            let count = if is_staged { rows.count(built.node) } else { built.sums.rows as usize };
            let needs_cells = is_staged || sibling.is_some() || built.keep_histogram || criteria.heeds_empty_bins();
            let has_few_rows = count <= TINY_ROWS && !needs_cells;
            for part in 0..self.parts {
                let is_tiny = has_few_rows && self.by_row.panels.get(part).is_some_and(|it| it.width == Width::Narrow);
                let cells = parent.next();
                let work = match part.checked_sub(self.panels.len()).map(|shard| &shards[shard]) {
                    None if is_tiny => [0, 2 * BIN_WORK * (count + 16) * self.panels[part].layout.columns()],
                    None => [count * self.panels[part].layout.columns(), BIN_WORK * self.panels[part].layout.bins()],
                    Some(shard) => {
                        let entries = count * shard.entries.div_ceil(rows.data.all_rows());
                        let bins = entries.min(shard.keys.len()) + cells.as_ref().map_or(0, |cells| cells.len() / 4);
                        [ENTRY_WORK * entries, ENTRY_WORK * BIN_WORK * bins]
                    }
                };
                jobs.push(Job {
                    part,
                    built,
                    rows: count,
                    is_tiny,
                    work,
                    derived: sibling.zip(cells).into(),
                    partial: Mutex::default(),
                    sums: Mutex::default(),
                });
            }
        }
        jobs
    }
}

impl Step<'_> {
    fn run_at_once(&self, jobs: &[Job], scratches: &mut [Scratch], workers: &Workers) -> Vec<Finding> {
        let run = |scratch: &mut Scratch, (job, part): (&Job, Range<usize>)| match self.panel(job) {
            Some(panel) if job.is_tiny => Some([Some(self.run_tiny(panel, job, &mut scratch.tiny)), None]),
            Some(panel) => self.run_on_panel(panel, job, part, &mut scratch.dense),
            None => self.run_on_shard(job, part, &mut scratch.sparse),
        };
        let (threads, tasks) = cut_into_tasks(jobs, scratches.len());
        let mut findings = Vec::with_capacity(2 * jobs.len());
        findings
            .extend(workers.map_with(&mut scratches[..threads], tasks, run).into_iter().flatten().flatten().flatten());
        findings
    }

    fn panel(&self, job: &Job) -> Option<(&PanelPages, &PanelPlan)> {
        self.by_row.panels.get(job.part).zip(self.panels.get(job.part))
    }

    /// That of a job which has no panel.
    fn shard(&self, job: &Job) -> &Shard {
        &self.by_row.shards[job.part - self.panels.len()]
    }

    /// The rank that searches the column which has this number in the job's part, unless all do.
    #[inline(always)]
    fn searcher_of(&self, job: &Job, column: usize) -> Option<usize> {
        (self.searcher[1] > 1).then(|| (job.part + column) % self.searcher[1])
    }

    #[inline(always)]
    fn searches(&self, job: &Job, column: usize) -> bool {
        self.searcher_of(job, column).is_none_or(|rank| rank == self.searcher[0])
    }
}

/// The threads that are worth waking, and each job with some of its rows. The largest tasks come first, so that the
/// threads end together.
fn cut_into_tasks(jobs: &[Job], most_threads: usize) -> (usize, Vec<(&Job, Range<usize>)>) {
    let total_work: usize = jobs.iter().flat_map(|job| job.work).sum();
    let threads = total_work.div_ceil(WORK_PER_THREAD).clamp(1, most_threads);
    let task_work = if threads == 1 { usize::MAX } else { (total_work / (4 * threads)).max(LEAST_TASK_WORK) };
    let mut tasks = Vec::with_capacity(jobs.len() + 4 * threads);
    for job in jobs.iter().filter(|job| job.rows > 0) {
        let count = (job.work[0] / task_work.max(job.work[1])).max(1);
        let count = if count > threads { count - count % threads } else { count };
        tasks.extend(ranges(job.rows, job.rows.div_ceil(count)).map(|part| (job, part)));
    }
    tasks.sort_by_key(|(job, part)| std::cmp::Reverse(job.work[0] / job.rows * part.len() + job.work[1]));
    (threads, tasks)
}

impl Job {
    fn take_derived(&self) -> Option<(Wanted, Cells)> {
        lock(&self.derived).take()
    }

    /// Joins one task's histogram of `rows` rows to the job's with `add`, and returns that if it is now whole.
    fn merge(&self, mut cells: Cells, mut rows: usize, add: impl Fn(&mut Cells, Cells)) -> Option<Cells> {
        while rows < self.rows {
            let mut partial = lock(&self.partial);
            let Some((other, other_rows)) = partial.take() else {
                *partial = Some((cells, rows));
                return None;
            };
            drop(partial);
            add(&mut cells, other);
            rows += other_rows;
        }
        Some(cells)
    }
}
