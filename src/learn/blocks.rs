//! A dataset's rows as the trainer sees them: one partitioner for each page, and their blocks as parallel tasks.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::partition::{Block, Cut, MAX_BLOCK_ROWS, PartitionScratch, RowPartitioner, columns_read};
use crate::base::workers::Workers;
use crate::dataset::Bins;
use crate::simd::Isa;
use crate::{Dataset, Page, Result};

/// Moving fewer rows than this is not worth another thread.
const ROWS_PER_THREAD: usize = 1 << 12;

/// For each thread, so many pages are on their way from the disk.
const PAGES_AHEAD: usize = 2;

pub(crate) struct PagedRows {
    pub data: Dataset,
    isa: Isa,
    partitioners: Vec<RowPartitioner>,
    scratches: Vec<PartitionScratch>,
    /// Passes over pages on disk go to and fro, so that each starts with what the system still has in its cache.
    goes_backward: bool,
}

/// One block, with all that a thread needs to work on it.
pub(super) struct BlockTask<'a> {
    pub block: &'a mut Block,
    /// Numbered as in the dataset.
    pub rows: Range<usize>,
}

impl PagedRows {
    pub fn new(data: &Dataset, isa: Isa, threads: usize) -> Result<Self> {
        // As large as 16 bits allow, and equal, and the same number for each thread.
        let blocks = data.rows().div_ceil(MAX_BLOCK_ROWS).next_multiple_of(threads);
        let block_rows = data.rows().div_ceil(blocks).max(ROWS_PER_THREAD / 2).next_multiple_of(64);
        let partitioners = data.pages().iter().map(|page| RowPartitioner::in_blocks(page.rows(), block_rows));
        let scratches = (0..threads).map(|_| PartitionScratch::default()).collect();
        let partitioners = partitioners.collect::<Result<_>>()?;
        Ok(Self { data: data.clone(), isa, partitioners, scratches, goes_backward: false })
    }

    /// Each page with its blocks.
    pub(super) fn pages(&self) -> impl Iterator<Item = (&Page, &[Block])> {
        self.pages_in(0..self.partitioners.len())
    }

    pub(super) fn pages_in(&self, pages: Range<usize>) -> impl Iterator<Item = (&Page, &[Block])> {
        let blocks = self.partitioners[pages.clone()].iter().map(|partitioner| partitioner.blocks.as_slice());
        self.data.pages()[pages].iter().zip(blocks)
    }

    /// The number of rows that `node` has in some `pages`.
    pub(super) fn count_in(&self, pages: Range<usize>, node: usize) -> usize {
        self.pages_in(pages).flat_map(|(_, blocks)| blocks).map(|block| block.rows(node).len()).sum()
    }

    /// The number of rows that `node` has on this worker.
    pub(super) fn count(&self, node: usize) -> usize {
        self.count_in(0..self.partitioners.len(), node)
    }

    /// Whether the next pass over a disk is to go from the last page to the first.
    pub(super) fn goes_backward(&self) -> bool {
        self.goes_backward
    }

    pub(super) fn turn_round(&mut self) {
        self.goes_backward ^= true;
    }

    /// Runs `job` on every block, with the block's part of `per_row`, unless that is empty.
    /// `work` is about how many rows the jobs will touch.
    pub(super) fn map_blocks<T: Send, R: Send>(
        &mut self,
        workers: &Workers,
        work: usize,
        mut per_row: &mut [T],
        job: impl Fn(BlockTask, &mut [T], &mut PartitionScratch) -> R + Sync,
    ) -> Vec<R> {
        let mut tasks = Vec::new();
        for (page, partitioner) in self.data.pages().iter().zip(&mut self.partitioners) {
            tasks.extend(block_tasks(page, partitioner, &mut per_row));
        }
        let threads = work.div_ceil(ROWS_PER_THREAD).clamp(1, self.scratches.len());
        workers.map_with(&mut self.scratches[..threads], tasks, |scratch, (task, part)| job(task, part, scratch))
    }

    /// Like [`Self::map_blocks`], for a `job` that reads the bins of some `columns`, which are in increasing order.
    pub(super) fn read_blocks<T: Send>(
        &mut self,
        workers: &Workers,
        (work, columns): (usize, &[usize]),
        mut per_row: &mut [T],
        job: impl Fn(BlockTask, &Bins, &mut [T], &mut PartitionScratch) -> Result<()> + Sync,
    ) -> Result<()> {
        let (pages, mut tasks) = (self.data.pages(), Vec::new());
        for (page, partitioner) in pages.iter().zip(&mut self.partitioners) {
            match page.is_on_disk() {
                true => tasks.push((page, SmallVec::from_iter(block_tasks(page, partitioner, &mut per_row)))),
                false => tasks.extend(block_tasks(page, partitioner, &mut per_row).map(|task| (page, smallvec![task]))),
            }
        }
        let mut upcoming = Vec::new();
        if self.data.is_on_disk() {
            if self.goes_backward {
                tasks.reverse();
            }
            upcoming.extend(tasks.iter().skip(PAGES_AHEAD * self.scratches.len()).map(|&(page, _)| page));
        }
        let work = if self.data.is_on_disk() { work.max(self.data.rows()) } else { work };
        let threads = work.div_ceil(ROWS_PER_THREAD).clamp(1, self.scratches.len());
        let run = |scratch: &mut _, (at, (page, blocks)): (usize, (&Page, SmallVec<[_; 1]>))| {
            upcoming.get(at).iter().for_each(|page| page.read_ahead(columns.iter().copied()));
            let bins = page.bins_of(columns.iter().copied())?;
            blocks.into_iter().try_for_each(|(task, part)| job(task, &bins, part, scratch))
        };
        workers.map_with(&mut self.scratches[..threads], tasks.into_iter().enumerate(), run).into_iter().collect()
    }

    /// Splits different leaves, which hold `rows` rows together.
    pub(super) fn split(&mut self, workers: &Workers, mut cuts: Vec<Cut>, rows: usize) -> Result<()> {
        // Leaves that read the same column then find it in cache.
        cuts.sort_unstable_by_key(|cut| cut.column);
        let isa = self.isa;
        self.read_blocks::<()>(workers, (rows, &columns_read(&cuts)), &mut [], |task, bins, _, scratch| {
            task.block.apply(isa, bins, &cuts, scratch);
            Ok(())
        })
    }
}

/// Takes each block's part off the front of `per_row`.
fn block_tasks<'a, 'r, T>(
    page: &Page,
    partitioner: &'a mut RowPartitioner,
    per_row: &mut &'r mut [T],
) -> impl Iterator<Item = (BlockTask<'a>, &'r mut [T])> {
    let first_row = page.rows().start;
    partitioner.blocks.iter_mut().map(move |block| {
        let rows = first_row + block.span.start..first_row + block.span.end;
        let part = per_row.split_off_mut(..rows.len()).unwrap_or_default();
        (BlockTask { block, rows }, part)
    })
}
