//! The rows of a file, as text without its quotes and padding.

use std::borrow::Borrow;
use std::ops::Range;

use ::csv::{ErrorKind, Reader, ReaderBuilder, StringRecord};
use memchr::memmem;

use super::Layout;
use super::blocks::blocks;
use super::unquoted::Unquoted;
use crate::io::named::{Fields, Records, Row};
use crate::io::origin::Origin;
use crate::io::source::{MAX_ROW_BYTES, Source, is_line_end, next_line_end};
use crate::{Error, Result};

/// Splits `bytes` into rows of any length.
pub(super) fn reader(bytes: &[u8], separator: u8) -> Reader<&[u8]> {
    ReaderBuilder::new().has_headers(false).flexible(true).delimiter(separator).from_reader(bytes)
}

/// Reads one row at a time, and gives access to the latest.
pub(in crate::io) struct Rows<'a> {
    source: &'a Source,
    reader: Reader<&'a [u8]>,
    origin: usize,
    record: StringRecord,
    /// Takes the place of the reader and its record, where it can.
    unquoted: Option<Unquoted<'a>>,
    /// Where the latest row begins in the file.
    pub start: usize,
}

impl<'a> Rows<'a> {
    pub fn new(source: &'a Source, span: Range<usize>, separator: u8) -> Self {
        let (origin, bytes) = (span.start, &source.bytes[span]);
        let (reader, unquoted) = (reader(bytes, separator), Unquoted::new(bytes, separator));
        Self { source, reader, origin, record: StringRecord::new(), unquoted, start: origin }
    }

    /// Moves to the next row that has something in it; false at the end of the file.
    pub fn advance(&mut self) -> Result<bool> {
        loop {
            self.start = self.end();
            if !self.read()? {
                return Ok(false);
            }
            if self.fields().any(|field| !field.is_empty()) {
                return Ok(true);
            }
        }
    }

    pub fn fields(&self) -> impl Iterator<Item = &str> {
        (0..self.width()).map(|column| self.field(column))
    }

    pub fn width(&self) -> usize {
        self.unquoted.as_ref().map_or(self.record.len(), |row| row.width)
    }

    #[inline(always)]
    pub fn field(&self, column: usize) -> &str {
        unpadded(match &self.unquoted {
            Some(row) => row.field(column),
            None => &self.record[column],
        })
    }

    pub fn end(&self) -> usize {
        self.origin + self.unquoted.as_ref().map_or(self.reader.position().byte() as usize, |row| row.end)
    }

    fn read(&mut self) -> Result<bool> {
        if let Some(rows) = &mut self.unquoted {
            return Ok(rows.advance());
        }
        let has_row = self.reader.read_record(&mut self.record).map_err(|error| self.unreadable(&error))?;
        if has_row { self.check_extent().map(|()| true) } else { Ok(false) }
    }

    fn check_extent(&self) -> Result<()> {
        let raw = &self.source.bytes[self.start..self.end()];
        let spans_lines = next_line_end(self.record.as_slice().as_bytes(), 0).is_some();
        if spans_lines && let Some(column) = self.unclosed_field(raw) {
            return Err(self.source.fault_in_field(self.start, column, None, "a quote is never closed".into()));
        }
        if raw.trim_ascii().len() > MAX_ROW_BYTES { Err(self.source.row_too_long(self.start)) } else { Ok(()) }
    }

    /// An open quote takes in the lines after it, which would otherwise be lost without a word. So a field of several
    /// lines must stand in the row's `raw` text as a writer would have quoted it.
    fn unclosed_field(&self, mut raw: &[u8]) -> Option<usize> {
        self.record.iter().position(|field| {
            if !field.as_bytes().iter().any(is_line_end) {
                return false;
            }
            let opening = format!("\"{}", field.trim_end_matches(' ').replace('"', "\"\""));
            raw = memmem::find(raw, opening.as_bytes()).map_or(&[], |at| &raw[at + opening.len()..]);
            raw.iter().find(|&&byte| byte != b' ') != Some(&b'"')
        })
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
#[inline]
fn unpadded(field: &str) -> &str {
    match field.as_bytes() {
        [first, .., last] if first.is_ascii_graphic() && last.is_ascii_graphic() => field,
        [only] if only.is_ascii_graphic() => field,
        _ => trimmed(field),
    }
}

fn trimmed(field: &str) -> &str {
    let text = field.trim();
    let unquoted = || text.strip_prefix('"')?.strip_suffix('"');
    if field.starts_with(' ') { unquoted().map_or(text, str::trim) } else { text }
}

/// Whole rows below the header.
pub(in crate::io) struct Body<'a, S> {
    pub source: S,
    pub layout: &'a Layout,
    pub start: usize,
    pub ends_file: bool,
}

impl<S: Borrow<Source> + Sync> Records for Body<'_, S> {
    fn blocks(&self) -> Box<dyn Iterator<Item = Range<usize>> + '_> {
        Box::new(blocks(&self.source.borrow().bytes, self.start, self.layout.separator))
    }

    fn for_each_row(&self, block: Range<usize>, visit: &mut dyn FnMut(Row) -> Result<()>) -> Result<()> {
        let mut rows = Rows::new(self.source.borrow(), block, self.layout.separator);
        while rows.advance()? {
            self.check_width(&rows)?;
            visit(Row { start: rows.start, fields: Fields::Text(&rows) })?;
        }
        Ok(())
    }

    fn origin(&self, row_starts: Vec<usize>) -> Origin {
        self.source.borrow().origin(row_starts)
    }

    fn may_end_in_totals(&self) -> bool {
        self.ends_file
    }
}

impl<S> Body<'_, S> {
    fn check_width(&self, row: &Rows) -> Result<()> {
        let Layout { header, header_line, padded_width, .. } = self.layout;
        let (found, named) = (row.width(), header.names.all().len());
        let unnamed_value = if found > named { row.fields().skip(named).position(|it| !it.is_empty()) } else { None };
        if unnamed_value.is_none() && (named..=*padded_width).contains(&found) {
            return Ok(());
        }
        let (first, has, flags) = match header.options.no_header {
            true => ("first row", "has", "--separator"),
            false => ("header", "names", "--header-line or --separator"),
        };
        let fault = format!(
            "the row has {found} fields, but the {first} on line {header_line} {has} {named} columns; mend the row, \
             or give {flags} if the file was misread"
        );
        let column = found.min(named) + unnamed_value.unwrap_or(0);
        Err(row.source.fault_in_field(row.start, column, header.names.all().get(column), fault))
    }
}
