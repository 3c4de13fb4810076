//! A file's bytes, and messages that point into them.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::Fault;
use super::origin::{Origin, fault_on_line};
use crate::{Error, Result};

/// The most bytes in one line or row of a data file, and so in one field.
pub const MAX_ROW_BYTES: usize = 1 << 26;

pub(super) const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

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

    /// Where each line begins. The `csv` crate's own count is off after blank lines and carriage returns.
    pub fn line_starts(&self) -> impl Iterator<Item = usize> {
        let ends_line = |at: usize| is_line_end(&self.bytes[at]) && !self.bytes[at..].starts_with(b"\r\n");
        (0..self.bytes.len()).filter(move |&at| at == 0 || ends_line(at - 1))
    }

    /// The line, counted from 1, of the first text at or after `offset`.
    pub fn line_at(&self, offset: usize) -> usize {
        self.lines_at([offset])[0]
    }

    /// Where the rows come from that begin at `row_starts`, which rise.
    pub fn origin(&self, row_starts: Vec<usize>) -> Origin {
        Origin { path: self.path.clone(), lines: self.lines_at(row_starts) }
    }

    fn lines_at(&self, rising_offsets: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let (mut starts, mut line) = (self.line_starts().peekable(), 0);
        let line_at = |offset: usize| {
            let text_start = offset + self.bytes[offset..].iter().take_while(|byte| is_line_end(byte)).count();
            line += std::iter::from_fn(|| starts.next_if(|&start| start <= text_start)).count();
            line
        };
        rising_offsets.into_iter().map(line_at).collect()
    }

    pub fn fault(&self, fault: Fault) -> Error {
        Error::Data(format!("{}: {fault}", self.path.display()))
    }

    pub fn fault_in_row(&self, row_start: usize, fault: Fault) -> Error {
        fault_on_line(&self.path, self.line_at(row_start), fault)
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
