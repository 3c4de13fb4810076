//! Files whose columns have types, such as Parquet. The caller decodes them, so the library needs none of their codecs.

use std::ops::Range;
use std::path::Path;

use jiff::Timestamp;

use super::file::Purpose;
use super::named::{Field, Fields, Header, History, Plan, Records, Row, Sections};
use super::names::{ColumnNames, composed, quoted};
use super::origin::{Origin, fault_in_file};
use super::share::Readers;
use super::{CsvOptions, MAX_COLUMNS, Share, Table};
use crate::Result;
use crate::base::error::ensure;
use crate::base::workers::Workers;

/// About as many values make a batch, which is one thread's task.
const BATCH_VALUES: usize = 1 << 16;
const LEAST_BATCH_ROWS: usize = 64;

/// A section has so many batches for each of so many threads at most.
const THREAD_BATCHES: usize = 2;
const MOST_SECTION_THREADS: usize = 8;

/// Some rows of one column. `None`, NaN and empty text are missing.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Column {
    /// Floats and decimals.
    Numbers(Vec<f64>),
    /// Integers, which stay exact as query ids and category names.
    Signed(Vec<Option<i64>>),
    /// Likewise.
    Unsigned(Vec<Option<u64>>),
    /// They are read as the words `true` and `false`.
    Truths(Vec<Option<bool>>),
    /// Dates and times, in nanoseconds since the start of 1970 in UTC. They are held within the years ±9999.
    Times(Vec<Option<i128>>),
    /// Text, which is read as the fields of a CSV file are.
    Text {
        /// The rows' texts, end to end.
        joined: String,
        /// Where each ends.
        ends: Vec<usize>,
    },
}

impl Column {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        match self {
            Self::Numbers(values) => values.len(),
            Self::Signed(values) => values.len(),
            Self::Unsigned(values) => values.len(),
            Self::Truths(values) => values.len(),
            Self::Times(values) => values.len(),
            Self::Text { ends, .. } => ends.len(),
        }
    }

    fn is_sound(&self) -> bool {
        let Self::Text { joined, ends } = self else { return true };
        ends.is_sorted() && ends.iter().all(|&end| joined.is_char_boundary(end))
    }

    #[inline]
    pub(super) fn field(&self, row: usize) -> Field<'_> {
        let field = match self {
            Self::Numbers(values) => Some(values[row]).filter(|value| !value.is_nan()).map(Field::Number),
            Self::Signed(values) => values[row].map(|value| Field::Integer(value.into())),
            Self::Unsigned(values) => values[row].map(|value| Field::Integer(value.into())),
            Self::Truths(values) => values[row].map(|value| Field::Text(if value { "true" } else { "false" })),
            Self::Times(values) => {
                let known = Timestamp::MIN.as_nanosecond()..=Timestamp::MAX.as_nanosecond();
                let time = values[row].map(|time| time.clamp(*known.start(), *known.end()));
                time.and_then(|time| Timestamp::from_nanosecond(time).ok()).map(Field::Time)
            }
            Self::Text { joined, ends } => {
                Some(Field::Text(joined[row.checked_sub(1).map_or(0, |above| ends[above])..ends[row]].trim()))
            }
        };
        field.unwrap_or(Field::Text(""))
    }
}

/// Runs of rows, in order, each with the columns that were asked for.
pub type Batches = Box<dyn Iterator<Item = Result<Vec<Column>>>>;

/// Decodes a file's columns.
pub trait ColumnSource: Send + Sync {
    /// The name of each column.
    fn names(&self) -> Vec<String>;

    /// The number of rows.
    fn rows(&self) -> usize;

    /// These `rows` of `columns`, which rise, about `batch_rows` at a time.
    fn batches(&self, columns: &[usize], rows: Range<usize>, batch_rows: usize) -> Result<Batches>;
}

/// A file whose columns have names and types. It gives the tables that the same values in CSV would.
pub struct ColumnFile {
    source: Box<dyn ColumnSource>,
    header: Header,
}

impl ColumnFile {
    /// Messages call it `name`. Of the `options`, those for separators and headers have no effect.
    pub fn new(name: impl AsRef<Path>, source: impl ColumnSource + 'static, options: &CsvOptions) -> Result<Self> {
        let (path, given) = (name.as_ref().to_owned(), source.names());
        let count = given.len();
        ensure!(
            count <= MAX_COLUMNS,
            Data,
            "{}: there are {count} columns; the limit is {MAX_COLUMNS}",
            path.display()
        );
        let names = ColumnNames::new(given.iter().map(|name| composed(name.trim()).into_owned()).collect())
            .map_err(|[first, _]| fault_in_file(&path, format!("two columns are named {}", quoted(&given[first]))))?;
        let header = Header { path, names, line: None, separator: None, options: options.clone() };
        Ok(Self { source: Box::new(source), header })
    }

    pub(super) fn table(&self, purpose: Purpose) -> Result<Table> {
        let plan = self.plan(purpose)?;
        plan.read(&self.loader(&plan, 0..self.rows())?.load(usize::MAX)?.0, &mut History::default())
    }

    /// Each worker reads about as many rows.
    pub(super) fn share(&self, purpose: Purpose, readers: &Readers) -> Result<Share> {
        let (group, rows) = (&readers.group, self.rows());
        group.check_same("columns", self.header.listed_columns().collect())?;
        group.check_same("data files", vec![format!("one of {rows} rows")])?;
        let plan = self.plan(purpose)?;
        let [start, end] =
            [0, 1].map(|it| (rows as u128 * (group.rank() + it) as u128 / group.size() as u128) as usize);
        let count = THREAD_BATCHES * Workers::resolve(self.header.options.threads, MOST_SECTION_THREADS);
        let sections = || {
            let mut loader = Some(self.loader(&plan, start..end)?);
            Ok(Box::new(std::iter::from_fn(move || {
                let outcome = loader.as_mut()?.load(count);
                loader.take_if(|_| !matches!(outcome, Ok((_, true))));
                Some(outcome.map(|(held, _)| Box::new(held) as Box<dyn Records>))
            })) as Sections)
        };
        plan.read_sections(&sections, &mut History::default(), readers)
    }

    pub(super) fn rows(&self) -> usize {
        self.source.rows()
    }

    pub(super) fn plan(&self, purpose: Purpose) -> Result<Plan> {
        self.header.plan(purpose)
    }

    pub(super) fn loader(&self, plan: &Plan, rows: Range<usize>) -> Result<Loader> {
        let (columns, mut places) = (plan.columns(), vec![0; self.header.names.all().len()]);
        columns.iter().enumerate().for_each(|(place, &column)| places[column] = place);
        let rest = self.source.batches(&columns, rows.clone(), (BATCH_VALUES / columns.len()).max(LEAST_BATCH_ROWS))?;
        let empty = Held { path: self.header.path.clone(), places, batches: Vec::new() };
        Ok(Loader { empty, rest, columns: columns.len(), next_row: rows.start })
    }
}

impl std::fmt::Debug for ColumnFile {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "ColumnFile({} columns)", self.header.names.all().len())
    }
}

/// The way to the next batches of a file.
pub(super) struct Loader {
    empty: Held,
    rest: Batches,
    columns: usize,
    next_row: usize,
}

#[derive(Clone)]
pub(super) struct Held {
    path: std::path::PathBuf,
    /// The place in a batch of each of the file's columns.
    places: Vec<usize>,
    /// Each with the numbers of its rows in the file, from 0.
    batches: Vec<(Range<usize>, Vec<Column>)>,
}

impl Loader {
    /// The next `count` batches. False if there were fewer.
    pub fn load(&mut self, count: usize) -> Result<(Held, bool)> {
        let mut held = self.empty.clone();
        while held.batches.len() < count {
            let Some(batch) = self.rest.next().transpose()? else { return Ok((held, false)) };
            let (first, rows) = (self.next_row, batch.first().map_or(0, Column::rows));
            if batch.len() != self.columns || !batch.iter().all(|column| column.rows() == rows && column.is_sound()) {
                return Err(fault_in_file(&held.path, format!("the columns don't line up after row {first}")));
            }
            held.batches.extend((rows > 0).then_some((first..first + rows, batch)));
            self.next_row += rows;
        }
        Ok((held, true))
    }
}

impl Records for Held {
    fn blocks(&self) -> Box<dyn Iterator<Item = Range<usize>> + '_> {
        Box::new(self.batches.iter().map(|(rows, _)| rows.clone()))
    }

    fn for_each_row(&self, mut block: Range<usize>, visit: &mut dyn FnMut(Row) -> Result<()>) -> Result<()> {
        let (rows, columns) = &self.batches[self.batches.partition_point(|(rows, _)| rows.start < block.start)];
        block.try_for_each(|start| {
            visit(Row { start, fields: Fields::Typed(columns, &self.places, start - rows.start) })
        })
    }

    fn origin(&self, row_starts: Vec<usize>) -> Origin {
        Origin { path: self.path.clone(), unit: "row", lines: row_starts.into_iter().map(|row| row + 1).collect() }
    }

    fn may_end_in_totals(&self) -> bool {
        false
    }
}
