//! Scoring a file of any length in bounded memory.

use std::io::Read;
use std::path::Path;

use super::csv::{Body, Layout, row_end};
use super::feed::Feed;
use super::file::Purpose;
use super::named::History;
use super::source::{Source, next_line_end};
use super::{ColumnFile, CsvOptions, FileFormat, LibsvmFile, Table};
use crate::{Forest, Result};

const PART_BYTES: usize = 1 << 22;
const PART_BATCHES: usize = 16;

/// A part, and whether another follows.
type NextPart<'a> = Box<dyn FnMut() -> Result<(Table, bool)> + 'a>;

/// The rows of a [scoring table](super::DataFile::scoring_table), a few megabytes at a time.
///
/// There is at least one part, which may be empty, and none after an error. A decimal mark or an order of dates that
/// only a later part shows is in doubt for an earlier one.
pub struct Parts<'a> {
    next: Option<NextPart<'a>>,
    header_line: Option<usize>,
}

impl<'a> Parts<'a> {
    /// The parts of the text that `reader` gives, which messages call `name`. Without a `format`, its content decides.
    pub fn of_text(
        name: impl AsRef<Path>,
        reader: impl Read + 'a,
        format: Option<FileFormat>,
        options: &CsvOptions,
        forest: &'a Forest,
    ) -> Result<Self> {
        let mut feed = Feed::new(Source::empty(name.as_ref()), reader);
        feed.read_head(options.header_line.unwrap_or(0))?;
        if FileFormat::of(&feed.buffer, format, options)? == FileFormat::Libsvm {
            return Ok(Self::new(None, move || {
                let (part, has_more) = feed.take(|bytes| next_line_end(bytes, PART_BYTES))?;
                Ok((LibsvmFile::new(part).scoring_table(forest)?, has_more))
            }));
        }
        let (layout, mut history) = (Layout::find(&feed.buffer, options)?, History::default());
        let plan = layout.header.plan(Purpose::Scoring(forest))?;
        feed.buffer.take(layout.body_start);
        Ok(Self::new(Some(layout.header_line), move || {
            let (source, has_more) = feed.take(|bytes| row_end(bytes, PART_BYTES, layout.separator))?;
            let body = Body { source: &source, layout: &layout, start: 0, ends_file: !has_more };
            Ok((plan.read(&body, &mut history)?, has_more))
        }))
    }

    /// The parts of a file whose columns have types.
    pub fn of_columns(file: &ColumnFile, forest: &Forest) -> Result<Self> {
        let (plan, mut history) = (file.plan(Purpose::Scoring(forest))?, History::default());
        let mut batches = file.loader(&plan, 0..file.rows())?;
        Ok(Self::new(None, move || {
            let (held, has_more) = batches.load(PART_BATCHES)?;
            Ok((plan.read(&held, &mut history)?, has_more))
        }))
    }

    fn new(header_line: Option<usize>, next: impl FnMut() -> Result<(Table, bool)> + 'a) -> Self {
        Self { next: Some(Box::new(next)), header_line }
    }

    /// For CSV, [the header's line](super::CsvFile::header_line).
    pub fn header_line(&self) -> Option<usize> {
        self.header_line
    }
}

impl Iterator for Parts<'_> {
    type Item = Result<Table>;

    fn next(&mut self) -> Option<Result<Table>> {
        let outcome = self.next.as_mut()?();
        self.next.take_if(|_| !matches!(outcome, Ok((_, true))));
        Some(outcome.map(|(table, _)| table))
    }
}

impl std::fmt::Debug for Parts<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Parts")
    }
}
