//! A dataset's rows as the trainer sees them: one partitioner for each page, and their blocks as parallel tasks.

use std::ops::Range;

use super::grown::GrownTree;
use super::partition::{Block, Cut, MAX_BLOCK_ROWS, PartitionScratch, RowPartitioner};
use crate::base::workers::Workers;
use crate::simd::Isa;
use crate::{Dataset, Page, Result};

/// Moving fewer rows than this is not worth another thread.
const ROWS_PER_THREAD: usize = 1 << 15;

pub(crate) struct PagedRows {
    pub data: Dataset,
    isa: Isa,
    partitioners: Vec<RowPartitioner>,
    scratches: Vec<PartitionScratch>,
}

/// One block, with all that a thread needs to work on it.
pub(super) struct BlockTask<'a> {
    pub page: &'a Page,
    pub block: &'a mut Block,
    /// Global row numbers.
    pub rows: Range<usize>,
}

impl PagedRows {
    pub fn new(data: &Dataset, isa: Isa, threads: usize) -> Result<Self> {
        // As large as 16 bits allow, and equal, and the same number for each thread.
        let blocks = data.rows().div_ceil(MAX_BLOCK_ROWS).next_multiple_of(threads);
        let block_rows = data.rows().div_ceil(blocks).max(ROWS_PER_THREAD / 2).next_multiple_of(64);
        let partitioners = data.pages().iter().map(|page| RowPartitioner::in_blocks(page.rows(), block_rows));
        let scratches = (0..threads).map(|_| PartitionScratch::default()).collect();
        Ok(Self { data: data.clone(), isa, partitioners: partitioners.collect::<Result<_>>()?, scratches })
    }

    /// Each page with its blocks.
    pub(super) fn pages(&self) -> impl Iterator<Item = (&Page, &[Block])> {
        self.data.pages().iter().zip(self.partitioners.iter().map(|partitioner| partitioner.blocks.as_slice()))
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
            for block in &mut partitioner.blocks {
                let rows = page.rows().start + block.span.start..page.rows().start + block.span.end;
                let part = per_row.split_off_mut(..rows.len()).unwrap_or_default();
                tasks.push((BlockTask { page, block, rows }, part));
            }
        }
        let threads = work.div_ceil(ROWS_PER_THREAD).clamp(1, self.scratches.len());
        workers.map_with(&mut self.scratches[..threads], tasks, |scratch, (task, part)| job(task, part, scratch))
    }

    /// Splits different leaves, which hold `rows` rows together.
    pub(super) fn split(&mut self, workers: &Workers, mut cuts: Vec<Cut>, rows: usize) {
        // Leaves that read the same column then find it in cache.
        cuts.sort_unstable_by_key(|cut| cut.column);
        let isa = self.isa;
        self.map_blocks::<(), _>(workers, rows, &mut [], |task, _, scratch| {
            task.block.apply(isa, task.page, &cuts, scratch)
        });
    }

    /// Adds `tree` to the scores of rows that it was not grown on.
    pub fn add_tree(&mut self, workers: &Workers, tree: &GrownTree, scores: &mut [f64]) {
        let isa = self.isa;
        self.map_blocks(workers, scores.len(), scores, |task, scores, scratch| {
            task.block.reset();
            tree.route_and_add(isa, task.page, task.block, scores, scratch);
        });
    }
}
