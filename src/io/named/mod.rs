//! Files whose columns have names, delimited or typed: what each column holds, and its fields as numbers.
//!
//! The [`Header`] gives a [`Plan`]. A [`survey`] of the rows settles what that leaves open, and threads then [`convert`]
//! blocks of rows, which are [`gather`]ed in order. Most files take one pass, as their first block is survey enough.

mod cell;
mod convert;
mod date;
mod features;
mod field;
mod gather;
mod number;
mod plan;
mod read;
mod survey;
mod waves;

use std::ops::Range;
use std::path::PathBuf;

pub(super) use self::cell::{Cell, is_among, is_missing};
pub use self::date::DateOrder;
pub(crate) use self::date::{DAY_OF_UNIX_EPOCH, SECONDS_PER_DAY};
pub(super) use self::field::Field;
pub use self::number::DecimalMark;
pub(super) use self::plan::Plan;
pub(super) use self::read::History;
use super::csv::Rows;
use super::names::{ColumnNames, quoted};
use super::origin::{Origin, fault_in_file};
use super::{Column, CsvOptions, Fault};
use crate::{Error, Result};

/// What is known of a file before its rows are read.
#[derive(Clone)]
pub(super) struct Header {
    pub path: PathBuf,
    pub names: ColumnNames,
    /// The line that has the names, if the file is text.
    pub line: Option<usize>,
    /// The byte between fields, likewise.
    pub separator: Option<u8>,
    pub options: CsvOptions,
}

impl Header {
    /// For workers to compare.
    pub fn listed_columns(&self) -> impl Iterator<Item = String> {
        self.names.all().iter().zip(1..).map(|(name, column)| format!("{} as column {column}", quoted(name)))
    }

    fn fault(&self, fault: Fault) -> Error {
        fault_in_file(&self.path, fault)
    }

    fn require(&self, name: &str, purpose: &str) -> Result<usize> {
        self.names.require(name, purpose).map_err(|fault| self.fault_in_names(fault))
    }

    /// Adds the flag to give, where the names show that the text was misread.
    fn fault_in_names(&self, fault: Fault) -> Error {
        let names = &self.names.all()[self.names.named()];
        let advice = match names {
            _ if self.line.is_none() => "",
            [_] => ". If the header should have split into more, give --separator or --format",
            [first, ..] if first.starts_with('#') => ". If that line is a comment, give --header-line",
            _ if self.options.no_header => "",
            _ if names.iter().any(|name| matches!(Cell::of(name, &[]), Cell::Number(_))) => {
                ". If that line is a row of data, give --no-header"
            }
            _ => "",
        };
        self.fault(fault + advice)
    }

    /// Of rows on these `lines`.
    fn origin(&self, lines: Vec<usize>) -> Origin {
        Origin { path: self.path.clone(), unit: if self.line.is_some() { "line" } else { "row" }, lines }
    }

    fn name(&self, column: usize) -> String {
        self.names.all()[column].clone()
    }

    fn fault_in_field(&self, records: &dyn Records, row_start: usize, column: usize, fault: Fault) -> Error {
        records.origin(vec![row_start]).fault_in_field(0, column, self.names.all().get(column), fault)
    }
}

/// The rows of a file, or of a part of it.
pub(super) trait Records: Sync {
    /// Runs of rows, in order, each of which is a task for one thread.
    fn blocks(&self) -> Box<dyn Iterator<Item = Range<usize>> + '_>;

    /// Hands `visit` each row of `block`, once it is known to have a field for every column.
    fn for_each_row(&self, block: Range<usize>, visit: &mut dyn FnMut(Row) -> Result<()>) -> Result<()>;

    /// Where the rows come from that have these [`Row::start`]s, which rise.
    fn origin(&self, row_starts: Vec<usize>) -> Origin;

    /// Whether the last row is the last of a file that a spreadsheet may have written.
    fn may_end_in_totals(&self) -> bool;
}

impl Records for &dyn Records {
    fn blocks(&self) -> Box<dyn Iterator<Item = Range<usize>> + '_> {
        (**self).blocks()
    }

    fn for_each_row(&self, block: Range<usize>, visit: &mut dyn FnMut(Row) -> Result<()>) -> Result<()> {
        (**self).for_each_row(block, visit)
    }

    fn origin(&self, row_starts: Vec<usize>) -> Origin {
        (**self).origin(row_starts)
    }

    fn may_end_in_totals(&self) -> bool {
        (**self).may_end_in_totals()
    }
}

/// One pass over a worker's rows, of which only a section or two are in memory at once.
pub(super) type Sections<'a> = Box<dyn Iterator<Item = Result<Box<dyn Records + 'a>>> + 'a>;

pub(super) struct Row<'a> {
    /// Where it is, in the units of [`Records::blocks`].
    pub start: usize,
    pub fields: Fields<'a>,
}

pub(super) enum Fields<'a> {
    Text(&'a Rows<'a>),
    /// The columns that are read, the place of each of the file's among them, and the row's place in each.
    Typed(&'a [Column], &'a [usize], usize),
}

impl Row<'_> {
    #[inline(always)]
    fn field(&self, column: usize) -> Field<'_> {
        match self.fields {
            Fields::Text(row) => Field::Text(row.field(column)),
            Fields::Typed(columns, places, row) => columns[places[column]].field(row),
        }
    }

    /// The word that it begins with, if a row of totals would.
    fn total_word(&self) -> Option<&'static str> {
        let Fields::Text(row) = self.fields else { return None };
        ["total", "totals", "grand total", "sum"].into_iter().find(|word| word.eq_ignore_ascii_case(row.field(0)))
    }
}
