//! The rows of a file, as text without its quotes and padding.

use std::io::Cursor;

use ::csv::{ErrorKind, Reader, ReaderBuilder, StringRecord};

use super::CsvFile;
use crate::io::Fault;
use crate::io::names::quoted;
use crate::io::source::{MAX_ROW_BYTES, Source, is_line_end};
use crate::{Error, Result};

/// Splits the bytes from `start` on into rows of any length. Its positions count from `start`.
pub(super) fn reader(source: &Source, start: usize, separator: u8) -> Reader<Cursor<&[u8]>> {
    let bytes = Cursor::new(&source.bytes[start..]);
    ReaderBuilder::new().has_headers(false).flexible(true).delimiter(separator).from_reader(bytes)
}

/// Reads one row at a time, and gives access to the latest.
pub(super) struct Rows<'a> {
    source: &'a Source,
    reader: Reader<Cursor<&'a [u8]>>,
    origin: usize,
    record: StringRecord,
    /// Where the latest row begins in the file.
    pub start: usize,
}

impl<'a> Rows<'a> {
    pub fn new(source: &'a Source, origin: usize, separator: u8) -> Self {
        Self { source, reader: reader(source, origin, separator), origin, record: StringRecord::new(), start: origin }
    }

    /// Moves to the next row that has something in it; false at the end of the file.
    pub fn advance(&mut self) -> Result<bool> {
        loop {
            self.start = self.end();
            if !self.reader.read_record(&mut self.record).map_err(|error| self.unreadable(&error))? {
                return Ok(false);
            }
            self.check_extent()?;
            if self.fields().any(|field| !field.is_empty()) {
                return Ok(true);
            }
        }
    }

    pub fn fields(&self) -> impl Iterator<Item = &str> {
        self.record.iter().map(unpadded)
    }

    pub fn width(&self) -> usize {
        self.record.len()
    }

    pub fn field(&self, column: usize) -> &str {
        unpadded(&self.record[column])
    }

    fn end(&self) -> usize {
        self.origin + self.reader.position().byte() as usize
    }

    fn check_extent(&self) -> Result<()> {
        let raw = &self.source.bytes[self.start..self.end()];
        // An open quote takes in the lines after it, which would otherwise be lost without a word.
        let spans_lines = self.record.as_slice().contains(['\n', '\r']);
        if spans_lines && raw.iter().filter(|&&byte| byte == b'"').count() % 2 == 1 {
            let column = self.record.iter().position(|field| field.as_bytes().iter().any(is_line_end)).unwrap_or(0);
            return Err(self.source.fault_in_field(self.start, column, None, "a quote is never closed".into()));
        }
        if raw.trim_ascii().len() > MAX_ROW_BYTES { Err(self.source.row_too_long(self.start)) } else { Ok(()) }
    }

    fn unreadable(&self, error: &::csv::Error) -> Error {
        match error.kind() {
            ErrorKind::Utf8 { err, .. } => {
                let fault = "the text is not UTF-8; save the file as CSV in UTF-8".into();
                self.source.fault_in_field(self.start, err.field(), None, fault)
            }
            _ => self.source.fault_in_row(self.start, error.to_string()),
        }
    }
}

/// A quote that follows padding is left in the field by the `csv` crate.
fn unpadded(field: &str) -> &str {
    let text = field.trim();
    let unquoted = || text.strip_prefix('"')?.strip_suffix('"');
    if field.starts_with(' ') { unquoted().map_or(text, str::trim) } else { text }
}

impl CsvFile {
    /// Hands `visit` each row below the header, once it is known to have a field for every column.
    pub(super) fn for_each_row(&self, mut visit: impl FnMut(&Rows) -> Result<()>) -> Result<()> {
        let mut rows = Rows::new(&self.source, self.layout.header_start, self.layout.separator);
        rows.advance()?;
        while rows.advance()? {
            self.check_width(&rows)?;
            visit(&rows)?;
        }
        Ok(())
    }

    fn check_width(&self, row: &Rows) -> Result<()> {
        let (found, named) = (row.width(), self.layout.names.all().len());
        let unnamed_value = if found > named { row.fields().skip(named).position(|it| !it.is_empty()) } else { None };
        if unnamed_value.is_none() && (named..=self.layout.padded_width).contains(&found) {
            return Ok(());
        }
        let fault = format!(
            "the row has {found} fields, but the header on line {} names {named} columns; mend the row, or give \
             --header-line or --separator if the file was misread",
            self.header_line()
        );
        Err(self.fault_in_field(row.start, found.min(named) + unnamed_value.unwrap_or(0), fault))
    }

    pub(super) fn fault_in_field(&self, row_start: usize, column: usize, fault: Fault) -> Error {
        let name = self.layout.names.all().get(column).map(|name| quoted(name));
        self.source.fault_in_field(row_start, column, name, fault)
    }
}
