//! A file's bytes, and messages that point into them.

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use super::MAX_ROW_BYTES;
use crate::io::Fault;
use crate::{Error, Result};

const CHUNK_BYTES: usize = 1 << 20;

pub(super) struct Source {
    path: PathBuf,
    pub bytes: Vec<u8>,
}

impl Source {
    /// Reads in chunks, so that a line past the limit is refused before the rest of the file is read.
    pub fn read(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(Error::io(path))?;
        let (mut source, mut line_start) = (Self { path: path.to_owned(), bytes: Vec::new() }, 0);
        loop {
            let start = source.bytes.len();
            source.bytes.try_reserve(CHUNK_BYTES).map_err(|cause| Error::io(path)(cause.into()))?;
            if (&file).take(CHUNK_BYTES as u64).read_to_end(&mut source.bytes).map_err(Error::io(path))? == 0 {
                return Ok(source);
            }
            line_start = source.bytes[start..].iter().rposition(is_line_end).map_or(line_start, |at| start + at + 1);
            if source.bytes.len() - line_start > MAX_ROW_BYTES {
                return Err(source.row_too_long(line_start));
            }
        }
    }

    /// Splits the bytes from `start` on into rows of any length. Its positions count from `start`.
    pub fn reader(&self, start: usize, separator: u8) -> ::csv::Reader<Cursor<&[u8]>> {
        let mut builder = ::csv::ReaderBuilder::new();
        builder.has_headers(false).flexible(true).delimiter(separator).from_reader(Cursor::new(&self.bytes[start..]))
    }

    /// Where each line begins. The `csv` crate's own count is off after blank lines and carriage returns.
    pub fn line_starts(&self) -> impl Iterator<Item = usize> {
        let ends_line = |at: usize| is_line_end(&self.bytes[at]) && !self.bytes[at..].starts_with(b"\r\n");
        (0..self.bytes.len()).filter(move |&at| at == 0 || ends_line(at - 1))
    }

    /// The line, counted from 1, of the first text at or after `offset`.
    pub fn line_at(&self, offset: usize) -> usize {
        let text_start = offset + self.bytes[offset..].iter().take_while(|byte| is_line_end(byte)).count();
        self.line_starts().take_while(|&start| start <= text_start).count()
    }

    pub fn fault(&self, fault: Fault) -> Error {
        Error::Data(format!("{}: {fault}", self.path.display()))
    }

    pub fn fault_in_row(&self, row_start: usize, fault: Fault) -> Error {
        Error::Data(format!("{}, line {}: {fault}", self.path.display(), self.line_at(row_start)))
    }

    /// `name` is the column's, in quotes, if it has one.
    pub fn fault_in_field(&self, row_start: usize, column: usize, name: Option<String>, fault: Fault) -> Error {
        let (path, line) = (self.path.display(), self.line_at(row_start));
        let name = name.map_or(String::new(), |name| format!(" ({name})"));
        Error::Data(format!("{path}, line {line}, column {}{name}: {fault}", column + 1))
    }

    pub fn row_too_long(&self, row_start: usize) -> Error {
        self.fault_in_row(row_start, format!("the row is longer than the limit of {} MiB", MAX_ROW_BYTES >> 20))
    }
}

pub(super) fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}
