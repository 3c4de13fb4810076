//! Delimited text: finding its layout, and splitting it into rows and fields.

mod blocks;
mod layout;
mod rows;
mod unquoted;

use std::borrow::Cow;
use std::path::Path;

pub(super) use self::blocks::row_end;
pub(super) use self::layout::{Layout, SAMPLE_ROWS};
pub(super) use self::rows::{Body, Rows};
use super::file::Purpose;
use super::named::{History, Plan};
use super::source::Source;
use super::{DateOrder, DecimalMark, Roles, Table};
use crate::{Forest, Result};

/// The most columns in a CSV file.
pub const MAX_COLUMNS: usize = 1 << 20;

/// How a file is written. What is not given is worked out from the file, and is an error where that is in doubt.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CsvOptions {
    /// The byte between fields.
    pub separator: Option<u8>,
    /// The decimal mark. Once it is given, the other mark or a space may group thousands.
    pub decimal: Option<DecimalMark>,
    /// The order of day and month in a date such as 01/02/2024. Once it is given, a year may have two digits.
    pub dates: Option<DateOrder>,
    /// The line, counted from 1, that names the columns.
    pub header_line: Option<usize>,
    /// Whether the first row is data. The columns are then named 0, 1, 2, ...
    pub no_header: bool,
    /// More words for a missing value, in any letter case.
    pub missing: Vec<String>,
    /// The most threads to read with; 0 is the cores that the process may use. Does not change the table.
    pub threads: usize,
}

/// The text of a CSV file, with its separator and header found.
pub struct CsvFile {
    source: Source,
    layout: Layout,
}

impl CsvFile {
    /// Reads the file, which may be a pipe, into memory.
    pub fn open(path: impl AsRef<Path>, options: &CsvOptions) -> Result<Self> {
        Self::new(Source::read(path.as_ref())?, options)
    }

    pub(super) fn new(source: Source, options: &CsvOptions) -> Result<Self> {
        Ok(Self { layout: Layout::find(&source, options)?, source })
    }

    /// The line, counted from 1, that names the columns, or else has the first row. What is above it is skipped.
    pub fn header_line(&self) -> usize {
        self.layout.header_line
    }

    /// The rows to train on. Text columns become categories, numbered in byte order.
    pub fn training_table(&self, roles: &Roles) -> Result<Table> {
        self.table(Purpose::Training(roles))
    }

    /// The rows to validate on, with the features, categories, label and query column of `train`, and its weight
    /// column if this file has that too.
    pub fn validation_table(&self, train: &Table) -> Result<Table> {
        self.table(Purpose::Validation(train))
    }

    /// The rows for a model to score. Its features are found by name or, if either lacks names, taken in order.
    pub fn scoring_table(&self, forest: &Forest) -> Result<Table> {
        self.table(Purpose::Scoring(forest))
    }

    /// The rows without a label or a model: every column is a feature.
    pub fn unlabelled_table(&self) -> Result<Table> {
        let layout = self.layout.trimmed(&self.source)?;
        self.read(&layout, &layout.header.plan_unlabelled())
    }

    pub(super) fn table(&self, purpose: Purpose) -> Result<Table> {
        // In a file for a model, an empty last column may be a feature that is missing.
        let layout = match purpose {
            Purpose::Training(_) => self.layout.trimmed(&self.source)?,
            _ => Cow::Borrowed(&self.layout),
        };
        self.read(&layout, &layout.header.plan(purpose)?)
    }

    fn read(&self, layout: &Layout, plan: &Plan) -> Result<Table> {
        let body = Body { source: &self.source, layout, start: layout.body_start, ends_file: true };
        plan.read(&body, &mut History::default())
    }
}

impl std::fmt::Debug for CsvFile {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "CsvFile({} columns)", self.layout.header.names.all().len())
    }
}
