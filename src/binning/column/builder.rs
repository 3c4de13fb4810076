//! Filling a column from several threads, and choosing its form.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU16, Ordering};

use super::{BinColumn, Shape};
use crate::base::buffer::{try_collect, try_push};
use crate::base::error::ensure;
use crate::base::workers::lock;
use crate::{Bin, Result};

/// A sparse column's pushes are spread by row over so many lists, so that threads seldom wait for each other.
const LISTS: usize = 61;

/// A [`BinColumn`] that is being filled, by any number of threads at once.
#[derive(Debug)]
pub struct BinColumnBuilder {
    shape: Shape,
    pushed: Pushed,
}

#[derive(Debug)]
enum Pushed {
    Dense(Vec<AtomicU16>),
    Sparse(Vec<Mutex<Vec<(u32, Bin)>>>),
}

impl BinColumnBuilder {
    /// A dense column of `rows` rows and `bin_count` bins, with every row in `default_bin`.
    pub fn new(rows: usize, bin_count: usize, default_bin: usize) -> Result<Self> {
        let shape = Shape::new(rows, bin_count, default_bin)?;
        Ok(Self { shape, pushed: Pushed::Dense(try_collect((0..rows).map(|_| AtomicU16::new(shape.default_bin)))?) })
    }

    /// Like [`Self::new`], for a sparse column.
    pub fn sparse(rows: usize, bin_count: usize, default_bin: usize) -> Result<Self> {
        let shape = Shape::new(rows, bin_count, default_bin)?;
        Ok(Self { shape, pushed: Pushed::Sparse((0..LISTS).map(|_| Mutex::default()).collect()) })
    }

    /// A sparse column if `sparse_rate`, the expected share of rows in the default bin, reaches `threshold`, and
    /// otherwise a dense one. Above a rate of 5/6 the sparse one is always smaller.
    pub fn by_rate(
        rows: usize,
        bin_count: usize,
        default_bin: usize,
        sparse_rate: f64,
        threshold: f64,
    ) -> Result<Self> {
        for (name, share) in [("sparse rate", sparse_rate), ("threshold", threshold)] {
            ensure!((0.0..=1.0).contains(&share), Argument, "the {name} is {share}; it must be from 0 to 1");
        }
        if sparse_rate >= threshold {
            Self::sparse(rows, bin_count, default_bin)
        } else {
            Self::new(rows, bin_count, default_bin)
        }
    }

    /// Whether the column will be sparse.
    pub fn is_sparse(&self) -> bool {
        matches!(self.pushed, Pushed::Sparse(_))
    }

    /// Puts `row` in `bin`. Of two pushes to one row, the later counts.
    pub fn push(&self, row: usize, bin: usize) -> Result<()> {
        self.shape.check_row(row)?;
        ensure!(bin < self.shape.bin_count, Argument, "there is no bin {bin}: the column has {}", self.shape.bin_count);
        match &self.pushed {
            Pushed::Dense(bins) => bins[row].store(bin as Bin, Ordering::Relaxed),
            Pushed::Sparse(lists) => try_push(&mut lock(&lists[row % LISTS]), (row as u32, bin as Bin))?,
        }
        Ok(())
    }

    /// The column as it has been filled.
    pub fn finish(&self) -> Result<BinColumn> {
        let lists = match &self.pushed {
            Pushed::Sparse(lists) => lists,
            Pushed::Dense(bins) => return self.shape.dense(|row| bins[row].load(Ordering::Relaxed)),
        };
        let mut pushes = Vec::new();
        for list in lists {
            lock(list)
                .iter()
                .enumerate()
                .try_for_each(|(turn, &(row, bin))| try_push(&mut pushes, (row, turn, bin)))?;
        }
        pushes.sort_unstable();
        let latest = pushes.chunk_by(|a, b| a.0 == b.0).filter_map(<[_]>::last);
        self.shape.sparse(latest.map(|&(row, _, bin)| (row, bin)))
    }
}
