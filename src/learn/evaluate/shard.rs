//! A job's work on a shard of sparse columns.

use std::ops::Range;

use super::scattered::Scattered;
use super::{Finding, Job, Step, Wanted};
use crate::dataset::ShardRows;
use crate::learn::cursor::RowCursor;
use crate::learn::histogram::Cells;
use crate::learn::histogram::sparse::{self, Record, SparseScratch};

const BATCH_ROWS: usize = 1024;

impl Step<'_> {
    pub(super) fn run_on_shard(
        &self,
        job: &Job,
        part: Range<usize>,
        scratch: &mut SparseScratch,
    ) -> Option<[Option<Finding>; 2]> {
        let own = self.build_shard(&self.shard(job).pages, 0, job, part.clone(), scratch);
        let own = job.merge(own, part.len(), |cells, other| *cells = sparse::union(cells, &other))?;
        Some(self.search_both(job, own))
    }

    /// Searches the job's `own` histogram, and its sibling's.
    pub(super) fn search_both(&self, job: &Job, own: Cells) -> [Option<Finding>; 2] {
        let derived = job.take_derived().map(|(sibling, mut cells)| {
            sparse::subtract(&mut cells, &own);
            self.search_shard(job, sibling, cells)
        });
        [derived, Some(self.search_shard(job, job.built, own))]
    }

    /// Sums `part` of the rows that the job has in some `pages` from the `first` on.
    pub(super) fn build_shard(
        &self,
        pages: &[ShardRows],
        first: usize,
        job: &Job,
        part: Range<usize>,
        scratch: &mut SparseScratch,
    ) -> Cells {
        let shard = self.shard(job);
        scratch.make_room(shard);
        let mut cursor = RowCursor { node: job.built.node, skip: part.start, wanted: part.len() };
        let mut batch = [0; BATCH_ROWS];
        for ((page, mut blocks), entries) in self.rows.pages_in(first..first + pages.len()).zip(pages) {
            while let len @ 1.. = cursor.fill(&mut blocks, &mut batch) {
                let pairs = &self.gradients.pairs[page.rows()];
                scratch.add_rows(self.isa, entries, pairs, self.gradients.scale, &batch[..len]);
            }
        }
        scratch.drain(shard)
    }

    /// The histogram that is kept loses the columns that are too rare to split on, so deeper nodes cost less.
    fn search_shard(&self, job: &Job, wanted: Wanted, mut cells: Cells) -> Finding {
        let mut columns = Scattered::new(self, wanted);
        if wanted.search {
            self.isa.run(
                #[inline(always)]
                || {
                    sparse::retain_columns(
                        &mut cells,
                        #[inline(always)]
                        |records| {
                            let column = records[0].column();
                            self.criteria.tree_uses(column)
                                && self.searches(job, column)
                                && columns.offer(column, records.iter().map(Record::bin_sums))
                        },
                    )
                },
            );
        }
        let cells = wanted.keep_histogram.then_some(cells);
        Finding { node: wanted.node, part: job.part, best: columns.search.best, cells }
    }
}
