//! Reading a node's rows out of the blocks that hold them, a batch at a time.

use super::partition::Block;
use crate::simd::prefetch;

/// Reads `wanted` rows of a node, after the first `skip`, across blocks and pages.
pub(super) struct RowCursor {
    pub node: usize,
    pub skip: usize,
    pub wanted: usize,
}

impl RowCursor {
    /// Drops the `blocks` that have nothing to read, and says whether one is left that has.
    #[inline(always)]
    pub fn seek(&mut self, blocks: &mut &[Block]) -> bool {
        while let Some(block) = blocks.first().filter(|_| self.wanted > 0) {
            let Some(skip) = self.skip.checked_sub(block.rows(self.node).len()) else { return true };
            (self.skip, *blocks) = (skip, &blocks[1..]);
        }
        false
    }

    /// Fills the start of `batch` from one page's `blocks`, dropping those that it finishes, and returns how much.
    #[inline(always)]
    pub fn fill(&mut self, blocks: &mut &[Block], batch: &mut [u32]) -> usize {
        let (room, mut filled) = (self.wanted.min(batch.len()), 0);
        while filled < room && self.seek(blocks) {
            let (block, rows) = (&blocks[0], blocks[0].rows(self.node));
            // A small node has only a line or two in each block.
            if let Some(later) = blocks.get(2) {
                later.rows(self.node).iter().step_by(32).take(4).for_each(|row| prefetch(row));
            }
            let (rows, first_row) = (&rows[self.skip..], block.span.start as u32);
            batch[filled..room].iter_mut().zip(rows).for_each(|(out, &row)| *out = first_row + u32::from(row));
            let taken = rows.len().min(room - filled);
            (self.skip, filled) = (self.skip + taken, filled + taken);
        }
        self.wanted -= filled;
        filled
    }
}
