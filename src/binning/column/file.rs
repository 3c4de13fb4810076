//! A column's stored form. See docs/formats.md.

use std::io::Read;
use std::path::Path;

use super::{BinColumn, Cells, Shape};
use crate::base::buffer::try_collect;
use crate::base::envelope::Envelope;
use crate::base::files::write_atomically;
use crate::binning::Width;
use crate::{Bin, Error, Result};

const DENSE: Envelope = Envelope { name: "bin column", magic: b"FERROCOL", version: 1 };
const SPARSE: Envelope = Envelope { magic: b"FERROSPC", ..DENSE };

impl BinColumn {
    /// The column in its stored form.
    pub fn to_bytes(&self) -> Vec<u8> {
        let Shape { rows: length, bin_count, default_bin } = self.shape;
        let encode = |bins: &[Bin]| Vec::from_iter(bins.iter().flat_map(|&bin| self.shape.width().encode(bin)));
        match &*self.cells {
            Cells::Narrow(bins) => DENSE.seal(&(bin_count, default_bin, bins)),
            Cells::Wide(bins) => DENSE.seal(&(bin_count, default_bin, encode(bins))),
            Cells::Sparse { rows, bins } => SPARSE.seal(&(bin_count, default_bin, encode(bins), rows, length)),
        }
    }

    /// Reads what [`Self::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let malformed = || Error::Format("the bin column is malformed: a bin or a row is out of range".into());
        let shape = |rows, bin_count, default_bin| Shape::new(rows, bin_count, default_bin).map_err(|_| malformed());
        let decode = |bin_count: usize, encoded: Vec<u8>| {
            let width = Width::of(bin_count);
            let bins = try_collect(width.decode(&encoded))?;
            let is_whole = encoded.len() == bins.len() * width.bytes();
            if is_whole && bins.iter().all(|&bin| usize::from(bin) < bin_count) { Ok(bins) } else { Err(malformed()) }
        };
        if !starts_sparse(bytes) {
            let (bin_count, default_bin, encoded) = DENSE.open(bytes)?;
            let bins = decode(bin_count, encoded)?;
            return shape(bins.len(), bin_count, default_bin)?.dense(|row| bins[row]);
        }
        let (bin_count, default_bin, encoded, rows, length): (_, _, _, Vec<u32>, _) = SPARSE.open(bytes)?;
        let bins = decode(bin_count, encoded)?;
        let in_order = rows.is_sorted_by(|a, b| a < b) && rows.last().is_none_or(|&last| (last as usize) < length);
        if !in_order || rows.len() != bins.len() {
            return Err(malformed());
        }
        shape(length, bin_count, default_bin)?.sparse(rows.into_iter().zip(bins))
    }

    /// Writes the column to a file, atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path.as_ref(), &self.to_bytes())
    }

    /// Reads what [`Self::save`] wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let mut start = Vec::new();
        // If this fails, so does the load, which says why.
        let _ = std::fs::File::open(&path).and_then(|file| file.take(8).read_to_end(&mut start));
        if starts_sparse(&start) { SPARSE } else { DENSE }.load(path.as_ref(), Self::from_bytes)
    }
}

/// Also for a file that is cut short within its magic, so that the error says so.
fn starts_sparse(bytes: &[u8]) -> bool {
    bytes.iter().zip(SPARSE.magic).all(|(found, expected)| found == expected)
}
