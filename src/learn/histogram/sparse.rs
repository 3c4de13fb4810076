//! The histogram of a shard of sparse columns: a list of only the bins that a node's entries reach.

use bytemuck::{Pod, Zeroable};

use super::{Cells, zeroed_cells};
use crate::dataset::{Shard, ShardRows};
use crate::learn::quantize::{Scale, Sums};
use crate::simd::{Isa, prefetch_near};
use crate::{Bin, GradientPair};

/// One bin of one column. A histogram is [`Cells`] that hold these, in order of key.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Record {
    /// From [`Shard::keys`].
    key: u64,
    sums: [i64; 3],
}

/// One thread's working memory. It is all zero between histograms.
#[derive(Default)]
pub(crate) struct SparseScratch {
    /// Each cell's gradient, hessian and rows, padded to a vector.
    sums: Vec<Sum>,
    /// A bit for each cell.
    reached: Vec<u64>,
}

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Sum([i64; 4]);

impl Record {
    #[inline(always)]
    pub fn column(&self) -> usize {
        (self.key >> Bin::BITS) as usize
    }

    #[inline(always)]
    pub fn bin_sums(&self) -> (usize, Sums) {
        let [gradient, hessian, rows] = self.sums;
        (usize::from(self.key as Bin), Sums { gradient, hessian, rows })
    }
}

impl SparseScratch {
    pub fn make_room(&mut self, shard: &Shard) {
        self.sums.resize(self.sums.len().max(shard.keys.len()), Sum::default());
        self.reached.resize(self.sums.len().div_ceil(64), 0);
    }

    pub fn add_rows(&mut self, isa: Isa, page: &ShardRows, pairs: &[GradientPair], scale: Scale, rows: &[u32]) {
        const ROWS_AHEAD: usize = 8;
        let ((starts, cells), sums, reached) = (page.parts(), &mut self.sums[..], &mut self.reached[..]);
        isa.run(
            #[inline(always)]
            || {
                for (at, &row) in rows.iter().enumerate() {
                    if let Some(&later) = rows.get(at + 2 * ROWS_AHEAD) {
                        prefetch_near(starts.as_ptr().wrapping_add(later as usize));
                        prefetch_near(pairs.as_ptr().wrapping_add(later as usize));
                        prefetch_near(cells.as_ptr().wrapping_add(starts[rows[at + ROWS_AHEAD] as usize]));
                    }
                    let (row, (gradient, hessian)) = (row as usize, scale.round(pairs[row as usize]));
                    let added = [gradient, hessian, 1, 0];
                    for &cell in &cells[starts[row]..starts[row + 1]] {
                        let sum = &mut sums[cell as usize].0;
                        *sum = std::array::from_fn(|lane| sum[lane] + added[lane]);
                        reached[cell as usize / 64] |= 1 << (cell % 64);
                    }
                }
            },
        );
    }

    /// Empties the sums into a histogram.
    pub fn drain(&mut self, shard: &Shard) -> Cells {
        let reached = &mut self.reached[..shard.keys.len().div_ceil(64)];
        let count: u32 = reached.iter().map(|word| word.count_ones()).sum();
        let mut cells = zeroed_cells(4 * count as usize);
        let mut records = bytemuck::cast_slice_mut(&mut cells).iter_mut();
        for (first, word) in (0..).step_by(64).zip(reached) {
            while *word != 0 {
                let cell = first + word.trailing_zeros() as usize;
                let [gradient, hessian, rows, _] = std::mem::take(&mut self.sums[cell]).0;
                *records.next().expect("they were counted") =
                    Record { key: shard.keys[cell], sums: [gradient, hessian, rows] };
                *word &= *word - 1;
            }
        }
        cells
    }
}

pub(crate) fn records(cells: &[i64]) -> &[Record] {
    bytemuck::cast_slice(cells)
}

/// The histogram of the rows of both.
pub(crate) fn union(first: &[i64], second: &[i64]) -> Cells {
    let (mut sum, mut second) = (zeroed_cells(0), records(second).iter().peekable());
    sum.reserve_exact(first.len() + 4 * second.len());
    let mut push = |record: &Record| sum.extend_from_slice(bytemuck::cast_ref::<_, [i64; 4]>(record));
    for mut record in records(first).iter().copied() {
        std::iter::from_fn(|| second.next_if(|other| other.key < record.key)).for_each(&mut push);
        if let Some(other) = second.next_if(|other| other.key == record.key) {
            super::add(&mut record.sums, &other.sums);
        }
        push(&record);
    }
    second.for_each(push);
    sum
}

/// Writes the three sums of every cell of `shard`, whether it is reached or not.
pub(crate) fn spread_out(cells: &[i64], shard: &Shard, words: &mut [i64]) {
    let mut records = records(cells).iter().peekable();
    for (&key, sums) in shard.keys.iter().zip(words.as_chunks_mut().0) {
        *sums = records.next_if(|record| record.key == key).map_or([0; 3], |record| record.sums);
    }
}

/// Undoes [`spread_out`].
pub(crate) fn list_reached(words: &[i64], shard: &Shard) -> Cells {
    let mut cells = zeroed_cells(0);
    for (&key, &sums) in shard.keys.iter().zip(words.as_chunks().0).filter(|(_, sums): &(_, &[i64; 3])| sums[2] > 0) {
        cells.extend_from_slice(bytemuck::cast_ref::<_, [i64; 4]>(&Record { key, sums }));
    }
    cells
}

/// Takes `child` from `parent`, but for the columns that `parent` has dropped.
pub(crate) fn subtract(parent: &mut [i64], child: &[i64]) {
    let mut rest: &mut [Record] = bytemuck::cast_slice_mut(parent);
    for record in records(child) {
        let before = rest.iter().take_while(|own| own.key < record.key).count();
        rest = &mut rest[before..];
        if let Some(own) = rest.first_mut().filter(|own| own.key == record.key) {
            super::subtract(&mut own.sums, &record.sums);
        }
    }
}

/// Shows `keep` each column's records, and drops the columns that it refuses.
#[inline(always)]
pub(crate) fn retain_columns(cells: &mut Cells, mut keep: impl FnMut(&[Record]) -> bool) {
    let records: &mut [Record] = bytemuck::cast_slice_mut(cells);
    let (mut start, mut kept) = (0, 0);
    while let Some(first) = records.get(start) {
        let end = start + records[start..].iter().take_while(|record| record.column() == first.column()).count();
        if keep(&records[start..end]) {
            for at in start..end {
                let record = records[at];
                records[kept] = record;
                kept += usize::from(record.sums[2] > 0);
            }
        }
        start = end;
    }
    cells.truncate(4 * kept);
}
