//! The sparse columns' entries, row by row. They are cut by column into shards, which threads can sum side by side.

use std::sync::Arc;

use crate::base::buffer::{Buffer, try_collect, try_with_capacity};
use crate::base::workers::Workers;
use crate::binning::stored::{Column, SparseColumn};
use crate::dataset::Bins;
use crate::{Bin, Dataset, Page, Result};

/// Each shard costs a little for every row, so it should have this many entries in one.
const LEAST_ENTRIES_PER_ROW: usize = 12;
const MAX_SHARDS: usize = 32;

/// Searching a bin, in each of a tree's nodes, costs about as much as summing this many entries.
const BIN_WORK: usize = 8;

/// Some neighbouring sparse columns. A *cell* is one of their bins, numbered in order of column and bin.
pub(crate) struct Shard {
    /// Each cell's column times 65,536, plus its bin.
    pub keys: Vec<u64>,
    pub columns: Vec<usize>,
    /// In all the workers' rows.
    pub entries: usize,
    /// Empty if the pages are on disk.
    pub pages: Vec<ShardRows>,
}

/// The cells that each row of a page is in, but for background bins.
pub(crate) struct ShardRows {
    /// The entries before each row, and then all of them.
    starts: Buffer<usize>,
    cells: Buffer<u32>,
}

/// `pages` has the bins that are in memory. A disk gives a page's sparse columns together, so they stay one shard.
pub(super) fn deal(data: &Dataset, pages: &[Arc<Bins>], is_on_a_disk: bool, workers: &Workers) -> Result<Vec<Shard>> {
    let (schema, counts) = (data.schema(), count_entries(data)?);
    let columns = schema.shard_columns();
    let entries = |&column: &usize| counts[column] as usize;
    let work = |column: &usize| entries(column) + BIN_WORK * schema.mapper_of_column(*column).bin_count();
    let per_row = columns.iter().map(entries).sum::<usize>() / data.all_rows();
    let count = (per_row / LEAST_ENTRIES_PER_ROW).clamp(1, if is_on_a_disk { 1 } else { MAX_SHARDS });
    // A power of two divides evenly among the usual numbers of threads.
    let (share, mut taken) = (columns.iter().map(work).sum::<usize>().div_ceil(1 << count.ilog2()), 0);
    let parts = columns.split_inclusive(|column| {
        taken += work(column);
        let is_full = taken >= share;
        taken -= if is_full { share } else { 0 };
        is_full
    });
    let shard = |columns: &[usize]| {
        let bins = |column| 0..schema.mapper_of_column(column).bin_count() as u64;
        let mut keys = try_with_capacity(columns.iter().map(|&column| bins(column).count()).sum())?;
        keys.extend(columns.iter().flat_map(|&column| bins(column).map(move |bin| (column as u64) << Bin::BITS | bin)));
        let pages = pages.iter().map(|page| ShardRows::new(page, columns)).collect::<Result<_>>()?;
        Ok(Shard { keys, columns: columns.to_vec(), entries: columns.iter().map(entries).sum(), pages })
    };
    workers.map(parts, shard).into_iter().collect()
}

/// For each sparse column, its entries in all the workers' rows.
fn count_entries(data: &Dataset) -> Result<Vec<i64>> {
    let columns = data.schema().shard_columns();
    let mut counts = vec![0; columns.last().map_or(0, |last| last + 1)];
    for page in data.pages() {
        let bins = page.bins_of(columns.iter().copied())?;
        columns.iter().for_each(|&column| counts[column] += sparse(&bins, column).rows.len() as i64);
    }
    data.group().sum(&mut counts).map(|()| counts)
}

impl Shard {
    /// Reads its part of a page on disk.
    pub fn load(&self, page: &Page) -> Result<ShardRows> {
        ShardRows::new(&*page.bins_of(self.columns.iter().copied().take(1))?, &self.columns)
    }
}

impl ShardRows {
    fn new(page: &Bins, columns: &[usize]) -> Result<Self> {
        let views = try_collect(columns.iter().map(|&column| sparse(page, column)))?;
        // One place ahead, so that filling a row moves its start to where it belongs.
        let mut starts = Buffer::zeroed(page.rows().len() + 1)?;
        let next = &mut starts[1..];
        views.iter().flat_map(|view| view.rows).for_each(|&row| next[row as usize] += 1);
        let mut cells =
            Buffer::zeroed(next.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start)))?;
        let (slots, mut first_cell) = (&mut cells[..], 0);
        for (view, &column) in views.iter().zip(columns) {
            for (&row, &bin) in view.rows.iter().zip(view.bins) {
                slots[next[row as usize]] = first_cell + u32::from(bin);
                next[row as usize] += 1;
            }
            first_cell += page.schema().mapper_of_column(column).bin_count() as u32;
        }
        Ok(Self { starts, cells })
    }

    /// Where each row's cells start and end, and all the cells.
    pub fn parts(&self) -> (&[usize], &[u32]) {
        (&self.starts, &self.cells)
    }
}

fn sparse(page: &Bins, column: usize) -> SparseColumn<'_> {
    match page.column(column) {
        Column::Sparse(view) => view,
        _ => unreachable!("the schema lists the column as sparse"),
    }
}
