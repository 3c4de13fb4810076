//! A step in stages, for rows that are on a disk or on other workers: sum all the rows, add up the workers' sums, and
//! only then search.
//!
//! Jobs go through the stages in waves, to bound the memory. On a disk the jobs of a wave share one reading of each
//! page, and waves are cut by part first, as different parts read different columns.

use std::ops::Range;

use super::exchange::Words;
use super::{Finding, Job, Scratch, Step, cut_into_tasks};
use crate::Result;
use crate::base::workers::{Workers, lock, ranges};
use crate::collective::Parcel;
use crate::learn::histogram::{self, Cells, Drained, HistogramBuilder, HistogramScratch, sparse, zeroed_cells};
use crate::learn::split::Candidate;

/// The histograms of a wave take about this much memory, if each wave costs a pass over a disk...
const DISK_WAVE_BYTES: usize = 24 << 20;
/// ...and otherwise so little that they stay in cache from stage to stage.
const WAVE_BYTES: usize = 1 << 20;
/// A thread holds a *window* of neighbouring pages of about this size, as it pays to drain each job's sums only once
/// for all of them.
const WINDOW_BYTES: usize = 8 << 20;

impl Step<'_> {
    pub(super) fn run_in_stages(
        &self,
        mut jobs: Vec<Job>,
        (scratches, [packed, drained]): (&mut [Scratch], &mut [Parcel; 2]),
        workers: &Workers,
    ) -> Result<Vec<Finding>> {
        let goes_backward = self.by_row.is_on_a_disk && self.rows.goes_backward();
        jobs.sort_by_key(|job| if goes_backward { !job.part } else { job.part });
        let (group, mut findings) = (self.rows.data.group(), Vec::new());
        for wave in self.waves(&jobs) {
            let pieces = Vec::from_iter(wave.iter().map(|job| self.packed_pieces(job)));
            match self.rows.data.is_on_disk() {
                true => self.sum_from_disk(wave, scratches, workers)?,
                false => self.sum_from_memory(wave, packed.lay_out(&pieces, group)?, scratches, workers),
            }
            let mut sums = workers.map(wave, |job| self.join_sums(job));
            if !group.is_alone() {
                packed.sum(group)?;
                self.exchange(wave, &mut sums, drained, workers)?;
            }
            let tasks = wave.iter().zip(sums).zip(packed.lay_out(&pieces, group)?);
            let search =
                |scratch: &mut Scratch, ((job, sums), words)| self.search(job, sums, words, &mut scratch.dense);
            findings.extend(workers.map_with(scratches, tasks, search).into_iter().flatten().flatten());
        }
        self.share_candidates(&mut findings).map(|()| findings)
    }

    /// The same on every worker.
    fn waves<'j>(&self, jobs: &'j [Job]) -> impl Iterator<Item = &'j [Job]> {
        let (most, mut taken) = (if self.by_row.is_on_a_disk { DISK_WAVE_BYTES } else { WAVE_BYTES }, 0);
        jobs.split_inclusive(move |job| {
            let cells = self.panel(job).map_or_else(
                || {
                    let (shard, rows) = (self.shard(job), job.built.sums.rows as usize);
                    4 * shard.keys.len().min(rows * shard.entries.div_ceil(self.rows.data.all_rows()))
                },
                |(_, plan)| if self.travels_packed(job) { plan.layout.bins() } else { 3 * plan.layout.bins() },
            );
            taken += cells * size_of::<i64>();
            taken >= most && std::mem::take(&mut taken) > 0
        })
    }

    /// A task that has all of a job's rows hands its cells over to the job's part of `packed`, if that has any words.
    fn sum_from_memory(&self, wave: &[Job], mut packed: Vec<Words>, scratches: &mut [Scratch], workers: &Workers) {
        let (threads, tasks) = cut_into_tasks(wave, scratches.len());
        let with_words = |(job, part): (_, Range<usize>)| {
            let at = wave.element_offset(job).filter(|&at| part.len() == wave[at].rows);
            (job, part, at.map(|at| std::mem::take(&mut packed[at])).unwrap_or_default())
        };
        let tasks = Vec::from_iter(tasks.into_iter().map(with_words));
        packed.into_iter().flatten().for_each(|words| words.fill(0));
        workers.map_with(&mut scratches[..threads], tasks, |scratch, (job, part, words)| match self.panel(job) {
            Some((panel, _)) => {
                self.sum_panel(job, words, &mut scratch.dense, |it| self.add_rows(&panel.pages, 0, job, part, it))
            }
            None => keep_list(job, self.build_shard(&self.shard(job).pages, 0, job, part, &mut scratch.sparse)),
        });
    }

    fn sum_from_disk(&self, wave: &[Job], scratches: &mut [Scratch], workers: &Workers) -> Result<()> {
        let (pages, mut tasks) = (self.rows.data.pages(), Vec::new());
        for jobs in wave.chunk_by(|a, b| a.part == b.part) {
            let row_bytes = self.panel(&jobs[0]).map_or_else(
                || 8 + 4 * self.shard(&jobs[0]).entries / self.rows.data.all_rows(),
                |(panel, _)| (panel.tracks.len() * panel.width.bytes()).next_power_of_two().max(8),
            );
            let size = (WINDOW_BYTES / row_bytes / pages[0].rows().len()).min(pages.len() / scratches.len()).max(1);
            let has_rows = |window: &Range<usize>| jobs.iter().any(|job| self.count(window, job) > 0);
            let first = tasks.len();
            tasks.extend(ranges(pages.len(), size).filter(has_rows).map(|window| (jobs, window)));
            if self.rows.goes_backward() {
                tasks[first..].reverse();
            }
        }
        let ahead = scratches.len();
        let run = |scratch: &mut Scratch, at: usize| {
            let own_and_later = [at].into_iter().filter(|&at| at < ahead).chain([at + ahead]);
            own_and_later.filter_map(|at| tasks.get(at)).for_each(|(jobs, window)| self.read_ahead(&jobs[0], window));
            self.sum_window(tasks[at].0, &tasks[at].1, scratch)
        };
        workers.map_with(scratches, 0..tasks.len(), run).into_iter().collect()
    }

    fn count(&self, window: &Range<usize>, job: &Job) -> usize {
        self.rows.count_in(window.clone(), job.built.node)
    }

    fn read_ahead(&self, job: &Job, window: &Range<usize>) {
        for page in &self.rows.data.pages()[window.clone()] {
            match self.panel(job) {
                Some((panel, plan)) => page.read_ahead(panel.columns_of(&plan.tracks)),
                None => page.read_ahead(self.shard(job).columns.iter().copied().take(1)),
            }
        }
    }

    /// Reads one part of some pages, for all the `jobs` that it has.
    fn sum_window(&self, jobs: &[Job], window: &Range<usize>, scratch: &mut Scratch) -> Result<()> {
        let (pages, first) = (&self.rows.data.pages()[window.clone()], window.start);
        let jobs_here = jobs.iter().map(|job| (job, 0..self.count(window, job))).filter(|(_, rows)| !rows.is_empty());
        if let Some((panel, plan)) = self.panel(&jobs[0]) {
            let bins = if plan.tracks.is_empty() { &[] } else { scratch.loader.load(panel, &plan.tracks, pages)? };
            for (job, rows) in jobs_here {
                self.sum_panel(job, Vec::new(), &mut scratch.dense, |builder| {
                    self.add_rows(bins, first, job, rows, builder)
                });
            }
        } else {
            let entries = pages.iter().map(|page| self.shard(&jobs[0]).load(page)).collect::<Result<Vec<_>>>()?;
            jobs_here.for_each(|(job, rows)| {
                keep_list(job, self.build_shard(&entries, first, job, rows, &mut scratch.sparse))
            });
        }
        Ok(())
    }

    /// Lets `add` add rows to sums that the job already has, unless another thread is at them.
    fn sum_panel(
        &self,
        job: &Job,
        words: Words,
        scratch: &mut HistogramScratch,
        add: impl FnOnce(&mut HistogramBuilder),
    ) {
        let (layout, scale, earlier) = (&self.panels[job.part].layout, self.gradients.scale, lock(&job.sums).pop());
        let mut builder = match earlier {
            Some(earlier) => HistogramBuilder::resume(self.isa, scale, layout, scratch, earlier.cells),
            None => HistogramBuilder::new(self.isa, scale, layout, scratch),
        };
        if layout.columns() > 0 {
            add(&mut builder);
        }
        let workers = self.rows.data.group().size();
        let sums = if words.is_empty() { builder.into_cells().into() } else { builder.hand_over(workers, words) };
        lock(&job.sums).push(sums);
    }

    /// The sums of all the rows that this worker has for `job`. Where there are several parts, each is whole.
    fn join_sums(&self, job: &Job) -> Drained {
        let parts = std::mem::take(&mut *lock(&job.sums)).into_iter();
        let Some((_, plan)) = self.panel(job) else {
            let lists = parts.map(|part| part.cells);
            return lists
                .reduce(|cells, other| sparse::union(&cells, &other))
                .unwrap_or_else(|| zeroed_cells(0))
                .into();
        };
        let add = |mut sums: Drained, other: Drained| {
            self.isa.run(
                #[inline(always)]
                || histogram::add(&mut sums.cells, &other.cells),
            );
            plan.layout.give_back(other.cells);
            sums
        };
        parts.reduce(add).unwrap_or_else(|| Drained { cells: plan.layout.take(), written: 0 })
    }

    fn search(&self, job: &Job, sums: Drained, packed: Words, scratch: &mut HistogramScratch) -> [Option<Finding>; 2] {
        let Some((panel, plan)) = self.panel(job) else { return self.search_both(job, sums.cells) };
        let mut builder = HistogramBuilder::resume(self.isa, self.gradients.scale, &plan.layout, scratch, sums.cells);
        builder.take_over(sums.written, packed.into_iter().enumerate().filter(|it| self.searches(job, it.0)));
        self.search_panel(&panel.tracks, plan, job, builder)
    }

    /// Adds to `findings` what the other workers found in their columns.
    fn share_candidates(&self, findings: &mut Vec<Finding>) -> Result<()> {
        if self.searcher[1] > 1 {
            let own = findings.iter_mut().filter_map(|finding| Some((finding.node, finding.best.take()?)));
            let all: Vec<Vec<(usize, Candidate)>> = self.rows.data.group().gather(&own.collect())?;
            let found = all.into_iter().flatten();
            findings.extend(found.map(|(node, best)| Finding { node, part: 0, best: Some(best), cells: None }));
        }
        Ok(())
    }
}

/// Joins `cells` to a list that the job has, so that it never has more of them than there are threads.
fn keep_list(job: &Job, cells: Cells) {
    let earlier = lock(&job.sums).pop();
    let joined = earlier.map(|earlier| sparse::union(&earlier.cells, &cells)).unwrap_or(cells);
    lock(&job.sums).push(joined.into());
}
