//! A dense column of bins that stands alone. Its histogram and split, in `learn`, run the trainer's kernels.

use std::path::Path;
use std::sync::atomic::{AtomicU8, Ordering};

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::base::buffer::{try_collect, try_with_capacity};
use crate::base::envelope::Envelope;
use crate::base::error::ensure;
use crate::base::files::write_atomically;
use crate::base::limits::MAX_BINS;

const ENVELOPE: Envelope = Envelope { name: "bin column", magic: b"FERROCOL", version: 1 };

/// One bin a row, in a byte each. The last of its bins is for missing values.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BinColumn {
    bin_count: usize,
    default_bin: u8,
    bins: Vec<u8>,
}

/// A [`BinColumn`] that is being filled, by any number of threads at once.
#[derive(Debug)]
pub struct BinColumnBuilder {
    bin_count: usize,
    default_bin: u8,
    bins: Vec<AtomicU8>,
}

fn check_shape(rows: usize, bin_count: usize, default_bin: usize) -> Result<()> {
    ensure!(u32::try_from(rows).is_ok(), Argument, "a bin column holds at most {} rows, not {rows}", u32::MAX);
    ensure!(bin_count <= MAX_BINS, Argument, "{bin_count} bins are not supported; the most is {MAX_BINS}");
    ensure!(default_bin < bin_count, Argument, "the default bin is {default_bin}, of {bin_count} bins");
    Ok(())
}

impl BinColumnBuilder {
    /// A column of `rows` rows and `bin_count` bins, with every row in `default_bin`.
    pub fn new(rows: usize, bin_count: usize, default_bin: usize) -> Result<Self> {
        check_shape(rows, bin_count, default_bin)?;
        let default_bin = default_bin as u8;
        Ok(Self { bin_count, default_bin, bins: try_collect((0..rows).map(|_| AtomicU8::new(default_bin)))? })
    }

    /// Puts `row` in `bin`.
    pub fn push(&self, row: usize, bin: usize) -> Result<()> {
        ensure!(row < self.bins.len(), Argument, "there is no row {row}: the column has {}", self.bins.len());
        ensure!(bin < self.bin_count, Argument, "there is no bin {bin}: the column has {}", self.bin_count);
        self.bins[row].store(bin as u8, Ordering::Relaxed);
        Ok(())
    }

    /// The column as it has been filled.
    pub fn finish(&self) -> Result<BinColumn> {
        let bins = try_collect(self.bins.iter().map(|bin| bin.load(Ordering::Relaxed)))?;
        Ok(BinColumn { bin_count: self.bin_count, default_bin: self.default_bin, bins })
    }
}

impl BinColumn {
    /// The bin of each row.
    pub fn bins(&self) -> &[u8] {
        &self.bins
    }

    /// The bin of `row`.
    pub fn bin(&self, row: usize) -> Result<usize> {
        ensure!(row < self.rows(), Argument, "there is no row {row}: the column has {}", self.rows());
        Ok(self.bins[row].into())
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.bins.len()
    }

    /// The number of bins.
    pub fn bin_count(&self) -> usize {
        self.bin_count
    }

    /// The bytes of memory that the rows take.
    pub fn memory_bytes(&self) -> usize {
        size_of_val(self.bins.as_slice())
    }

    /// Drops rows from the end, or adds rows in the default bin.
    pub fn resize(&mut self, rows: usize) -> Result<()> {
        check_shape(rows, self.bin_count, self.default_bin.into())?;
        let mut bins = try_with_capacity(rows)?;
        bins.extend_from_slice(&self.bins[..rows.min(self.rows())]);
        bins.resize(rows, self.default_bin);
        self.bins = bins;
        Ok(())
    }

    /// A column of the given rows, in their order.
    pub fn subset(&self, rows: &[u32]) -> Result<Self> {
        self.check_rows(rows)?;
        Ok(Self { bins: try_collect(rows.iter().map(|&row| self.bins[row as usize]))?, ..*self })
    }

    pub(crate) fn check_rows(&self, rows: &[u32]) -> Result<()> {
        rows.iter().max().map_or(Ok(()), |&highest| self.bin(highest as usize).map(drop))
    }

    /// The column in its stored form.
    pub fn to_bytes(&self) -> Vec<u8> {
        ENVELOPE.seal(self)
    }

    /// Reads what [`Self::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let column: Self = ENVELOPE.open(bytes)?;
        let valid = check_shape(column.rows(), column.bin_count, column.default_bin.into()).is_ok()
            && column.bins.iter().all(|&bin| usize::from(bin) < column.bin_count);
        ensure!(valid, Format, "the bin column is malformed: a bin is out of range");
        Ok(column)
    }

    /// Writes the column to a file, atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path.as_ref(), &self.to_bytes())
    }

    /// Reads what [`Self::save`] wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        ENVELOPE.load(path.as_ref(), Self::from_bytes)
    }
}
