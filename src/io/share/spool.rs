//! A file without a name, in which rows wait between being parsed and being binned.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use bytemuck::Pod;

use super::pieces::Rows;
use crate::base::buffer::{try_collect, try_zeroed};
use crate::base::error::ensure;
use crate::base::workers::lock;
use crate::io::values::{Pattern, Values};
use crate::{Error, Result};

pub(super) struct Spool {
    folder: PathBuf,
    file: Mutex<File>,
}

/// Where the arrays of some rows lie in a spool.
#[derive(Clone, Copy)]
pub(super) struct Record {
    lines: Extent,
    entries: Extent,
    /// Whether the entries are `f32`, which loses nothing of them.
    is_narrow: bool,
    pattern: Option<[Extent; 2]>,
}

#[derive(Clone, Copy)]
struct Extent {
    start: u64,
    len: usize,
    checksum: u32,
}

impl Spool {
    pub fn new(folder: &Path) -> Result<Self> {
        let file = tempfile::tempfile_in(folder).map_err(|cause| failure(folder, cause))?;
        Ok(Self { folder: folder.into(), file: Mutex::new(file) })
    }

    /// The rows must have fewer than 2^32 entries.
    pub fn write(&self, Rows { values, lines }: &Rows) -> Result<Record> {
        let is_narrow = values.entries.iter().all(|&value| f64::from(value as f32) == value || value.is_nan());
        let entries = match is_narrow {
            true => self.put(&try_collect(values.entries.iter().map(|&value| value as f32))?)?,
            false => self.put(&values.entries)?,
        };
        let put_places = |places: &[usize]| self.put(&try_collect(places.iter().map(|&place| place as u32))?);
        let pattern = match &values.pattern {
            Some(Pattern { offsets, indices }) => Some([put_places(offsets)?, put_places(indices)?]),
            None => None,
        };
        Ok(Record { lines: self.put(lines)?, entries, is_narrow, pattern })
    }

    pub fn read(&self, record: &Record, width: usize) -> Result<Rows> {
        let entries = match record.is_narrow {
            true => try_collect(self.get::<f32>(record.entries)?.into_iter().map(f64::from))?,
            false => self.get(record.entries)?,
        };
        let get_places = |extent| try_collect(self.get::<u32>(extent)?.into_iter().map(|place| place as usize));
        let pattern = match record.pattern {
            Some([offsets, indices]) => Some(Pattern { offsets: get_places(offsets)?, indices: get_places(indices)? }),
            None => None,
        };
        Ok(Rows { values: Values { rows: record.lines.len, width, entries, pattern }, lines: self.get(record.lines)? })
    }

    fn put<T: Pod>(&self, values: &[T]) -> Result<Extent> {
        let (bytes, mut file) = (bytemuck::cast_slice(values), lock(&self.file));
        let start = file.seek(SeekFrom::End(0)).and_then(|start| file.write_all(bytes).map(|()| start));
        let start = start.map_err(|cause| failure(&self.folder, cause))?;
        Ok(Extent { start, len: values.len(), checksum: crc32fast::hash(bytes) })
    }

    fn get<T: Pod>(&self, extent: Extent) -> Result<Vec<T>> {
        let mut values = try_zeroed(extent.len)?;
        let (bytes, mut file) = (bytemuck::cast_slice_mut(&mut values), lock(&self.file));
        let read = file.seek(SeekFrom::Start(extent.start)).and_then(|_| file.read_exact(bytes));
        read.map_err(|cause| failure(&self.folder, cause))?;
        let folder = self.folder.display();
        ensure!(crc32fast::hash(bytes) == extent.checksum, Format, "the rows kept in cache_dir={folder} are damaged");
        Ok(values)
    }
}

fn failure(folder: &Path, cause: std::io::Error) -> Error {
    let cause = std::io::Error::new(cause.kind(), format!("can't keep rows in this cache_dir: {cause}"));
    Error::io(folder)(cause)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn altered_and_cut_rows_are_refused() {
        let spool = Spool::new(&std::env::temp_dir()).unwrap();
        let values = Values { rows: 1, entries: vec![0.1, 2.0], ..Values::dense(2) };
        let record = spool.write(&Rows { values, lines: vec![7] }).unwrap();
        assert_eq!(spool.read(&record, 2).unwrap().values.entries, [0.1, 2.0]);
        lock(&spool.file).rewind().unwrap();
        lock(&spool.file).write_all(b"x").unwrap();
        assert!(spool.read(&record, 2).is_err_and(|error| error.to_string().contains("damaged")));
        lock(&spool.file).set_len(3).unwrap();
        assert!(spool.read(&record, 2).is_err_and(|error| error.to_string().contains("cache_dir")));
    }
}
