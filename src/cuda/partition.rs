//! Which rows each node has.
//!
//! A node's rows are a stretch of one of two lists, and its children take the same stretch of the other. The search
//! has counted each child's rows, and their order can't change a sum of integers, so one pass moves them.

use super::bins::Grid;
use super::common::BIN_WORDS;
use crate::Result;
use crate::gpu::{Array, Launcher, Ptr, Room, device_code};
use crate::learn::backend::Division;

device_code! {
    "partition.cu";
    constants {
        MOVE_THREADS: u32 = 256;
        /// The rows that one thread takes.
        THREAD_ROWS: u32 = 8;
        BLOCK_ROWS: u32 = MOVE_THREADS * THREAD_ROWS;
    }
    records {
        Move {
            from: Ptr<u32>,
            to: Ptr<u32>,
            left_bins: [u64; BIN_WORDS as usize],
            /// Where in `to` each child's next row goes.
            cursors: [u32; 2],
            rows: u32,
            column: u32,
            first_block: u32,
            end_block: u32,
        }
    }
    kernels {
        move_rows(MoveRows) {
            grid: Grid,
            moves: Ptr<Move>,
            count: u32,
        }
    }
}

#[derive(Clone, Copy)]
struct Stretch {
    list: usize,
    start: usize,
    rows: usize,
}

pub(super) struct Partition {
    lists: [Array<u32>; 2],
    /// For each node.
    stretches: Vec<Stretch>,
    /// The latest splits. Their rows move only if a child is searched, which saves the pass for a tree's last level.
    pending: Vec<Division>,
}

impl Partition {
    pub fn new(room: &mut Room, rows: usize) -> Self {
        Self { lists: [room.array(rows), room.array(rows)], stretches: Vec::new(), pending: Vec::new() }
    }

    /// Where the root's rows are to be written.
    pub fn root(&self) -> Ptr<u32> {
        self.lists[0].ptr()
    }

    pub fn reset(&mut self, rows: usize) {
        self.stretches = vec![Stretch { list: 0, start: 0, rows }];
        self.pending.clear();
    }

    pub fn rows_of(&self, node: usize) -> Ptr<u32> {
        let Stretch { list, start, .. } = self.stretches[node];
        self.lists[list].ptr().at(start)
    }

    pub fn divide(&mut self, divisions: Vec<Division>) {
        for Division { cut, rows: [left, right] } in &divisions {
            let Stretch { list, start, .. } = self.stretches[cut.node];
            let child = |start, rows| Stretch { list: 1 - list, start, rows };
            self.stretches.extend([child(start, *left), child(start + left, *right)]);
        }
        self.pending = divisions;
    }

    /// The moves that put the `wanted` nodes in place.
    pub fn take_moves(&mut self, wanted: impl Fn(usize) -> bool) -> Vec<Move> {
        let mut moves = Vec::<Move>::new();
        for Division { cut, rows: [left, _] } in std::mem::take(&mut self.pending) {
            if wanted(cut.left_child) || wanted(cut.left_child + 1) {
                let (rows, first_block) = (self.stretches[cut.node].rows as u32, end_block(&moves));
                moves.push(Move {
                    from: self.rows_of(cut.node),
                    to: self.rows_of(cut.left_child),
                    left_bins: cut.left_bins.narrow_words(),
                    cursors: [0, left as u32],
                    rows,
                    column: cut.column as u32,
                    first_block,
                    end_block: first_block + rows.div_ceil(BLOCK_ROWS),
                });
            }
        }
        moves
    }
}

fn end_block(moves: &[Move]) -> u32 {
    moves.last().map_or(0, |last| last.end_block)
}

/// Carries out `moves`, whose copy on the device is `sent`.
pub(super) fn move_rows(launcher: &Launcher, grid: Grid, moves: &[Move], sent: Ptr<Move>) -> Result<()> {
    launcher.launch(end_block(moves) as usize, MOVE_THREADS, MoveRows { grid, moves: sent, count: moves.len() as u32 })
}
