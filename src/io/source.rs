//! A file's bytes, or some of them, and messages that point into them.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use super::Fault;
use super::origin::{Origin, fault_in_file};
use crate::base::buffer::try_reserve_huge;
use crate::{Error, Result};

/// The most bytes in one line or row of a data file, and so in one field.
pub const MAX_ROW_BYTES: usize = 1 << 26;

pub(super) const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

const CHUNK_BYTES: usize = 1 << 20;

pub(super) struct Source {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    /// The line, counted from 1, on which the bytes begin.
    pub first_line: usize,
    last_line_start: usize,
}

impl Source {
    pub fn empty(path: &Path) -> Self {
        Self { path: path.to_owned(), bytes: Vec::new(), first_line: 1, last_line_start: 0 }
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::of_reader(path, File::open(path).map_err(Error::io(path))?)
    }

    pub fn of_reader(path: &Path, mut reader: impl Read) -> Result<Self> {
        let mut source = Self::empty(path);
        while source.extend(&mut reader)? {}
        Ok(source)
    }

    /// Reads one more chunk, so that a line past the limit is refused before the rest is read. False at the end.
    pub fn extend(&mut self, reader: &mut dyn Read) -> Result<bool> {
        let start = self.bytes.len();
        try_reserve_huge(&mut self.bytes, CHUNK_BYTES)
            .map_err(|_| Error::io(&self.path)(ErrorKind::OutOfMemory.into()))?;
        let read = reader.take(CHUNK_BYTES as u64).read_to_end(&mut self.bytes).map_err(Error::io(&self.path))?;
        if let Some(at) = memchr::memrchr2(b'\n', b'\r', &self.bytes[start..]) {
            self.last_line_start = start + at + 1;
        }
        if self.bytes.len() - self.last_line_start > MAX_ROW_BYTES {
            return Err(self.row_too_long(self.last_line_start));
        }
        Ok(read == CHUNK_BYTES)
    }

    /// Gives away the first `len` bytes.
    pub fn take(&mut self, len: usize) -> Self {
        let first_line = self.first_line;
        self.first_line += self.line_ends().take_while(|&end| end < len).count();
        self.last_line_start = self.last_line_start.saturating_sub(len);
        let rest = self.bytes.split_off(len);
        Self { bytes: std::mem::replace(&mut self.bytes, rest), first_line, ..Self::empty(&self.path) }
    }

    /// The last byte of each line. The `csv` crate's own count is off after blank lines and carriage returns.
    pub fn line_ends(&self) -> impl Iterator<Item = usize> {
        memchr::memchr2_iter(b'\n', b'\r', &self.bytes).filter(|&at| !self.bytes[at..].starts_with(b"\r\n"))
    }

    /// Where `line`, counted from 1, begins.
    pub fn line_start(&self, line: usize) -> Option<usize> {
        let mut starts = [0].into_iter().chain(self.line_ends().map(|end| end + 1));
        starts.nth(line.checked_sub(self.first_line)?).filter(|&start| start < self.bytes.len())
    }

    /// The line, counted from 1, of the first text at or after `offset`.
    pub fn line_at(&self, offset: usize) -> usize {
        self.origin(vec![offset]).lines[0]
    }

    /// Where the rows come from that begin at `row_starts`, which rise.
    pub fn origin(&self, row_starts: Vec<usize>) -> Origin {
        let (mut ends, mut line) = (self.line_ends().peekable(), self.first_line);
        let line_at = |offset: usize| {
            let text_start = offset + self.bytes[offset..].iter().take_while(|byte| is_line_end(byte)).count();
            line += std::iter::from_fn(|| ends.next_if(|&end| end < text_start)).count();
            line
        };
        Origin { path: self.path.clone(), unit: "line", lines: row_starts.into_iter().map(line_at).collect() }
    }

    pub fn fault(&self, fault: Fault) -> Error {
        fault_in_file(&self.path, fault)
    }

    pub fn fault_in_row(&self, row_start: usize, fault: Fault) -> Error {
        self.origin(vec![row_start]).fault_in_row(0, fault)
    }

    /// `name` is the column's, if it has one.
    pub fn fault_in_field(&self, row_start: usize, column: usize, name: Option<&String>, fault: Fault) -> Error {
        self.origin(vec![row_start]).fault_in_field(0, column, name, fault)
    }

    pub fn row_too_long(&self, row_start: usize) -> Error {
        self.fault_in_row(row_start, format!("the row is longer than the limit of {} MiB", MAX_ROW_BYTES >> 20))
    }
}

pub(super) fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// Where the first line end at or after `from` is.
pub(super) fn next_line_end(bytes: &[u8], from: usize) -> Option<usize> {
    Some(from + memchr::memchr2(b'\n', b'\r', bytes.get(from..)?)?)
}
