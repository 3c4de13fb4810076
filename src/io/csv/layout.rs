//! Finding the separator and the header from the first rows of a file.

use std::borrow::Cow;
use std::cmp::Reverse;

use super::rows::{Rows, reader};
use super::{CsvOptions, MAX_COLUMNS};
use crate::Result;
use crate::base::error::ensure;
use crate::io::named::{Cell, Header};
use crate::io::names::{ColumnNames, composed, quoted};
use crate::io::source::{BYTE_ORDER_MARK, Source};

const SEPARATORS: [u8; 4] = *b",;\t|";
pub(in crate::io) const SAMPLE_ROWS: usize = 100;

#[derive(Clone)]
pub(in crate::io) struct Layout {
    pub separator: u8,
    pub header: Header,
    pub header_line: usize,
    pub body_start: usize,
    /// The number of fields in a row, with the empty ones that trail every row.
    pub padded_width: usize,
}

impl Layout {
    pub fn find(source: &Source, options: &CsvOptions) -> Result<Self> {
        let both = options.no_header && options.header_line.is_some();
        ensure!(!both, Argument, "--no-header and --header-line contradict each other");
        let start = match options.header_line {
            Some(line) => source
                .line_start(line)
                .ok_or_else(|| source.fault(format!("there is no line {line} for --header-line")))?,
            None if source.bytes.starts_with(BYTE_ORDER_MARK) => BYTE_ORDER_MARK.len(),
            None => 0,
        };
        let sample = match options.separator {
            Some(separator) => Sample::take(source, start, separator),
            None => best_sample(source, start)?,
        };
        let title_rows = if options.header_line.is_some() || options.no_header { 0 } else { sample.title_rows() };
        // Excel takes a first line such as `sep=;` for the separator, so exports have one even without a header.
        let names_separator =
            options.no_header && matches!(source.bytes[start..], [b's', b'e', b'p', b'=', _, b'\r' | b'\n', ..]);
        let header_start = sample.rows.get(title_rows + usize::from(names_separator)).map_or(start, |row| row.start);
        let mut header = Rows::new(source, header_start..source.bytes.len(), sample.separator);
        if !header.advance()? {
            return Err(source.fault("the file is empty".into()));
        }
        let names = column_names(source, &header, options.no_header)?;
        // Taking a row of data for the header would lose it and misname every column.
        if title_rows > 0 && header.fields().any(|name| !matches!(Cell::of(name, &[]), Cell::Word | Cell::Missing)) {
            let fault =
                "this is the first full row, but it holds numbers, not names; give --header-line or --no-header".into();
            return Err(source.fault_in_row(header.start, fault));
        }
        let header_line = source.line_at(header.start);
        let (line, separator) = (Some(header_line), Some(sample.separator));
        Ok(Self {
            separator: sample.separator,
            header: Header { path: source.path.clone(), names, line, separator, options: options.clone() },
            header_line,
            body_start: if options.no_header { header.start } else { header.end() },
            padded_width: header.width().max(sample.width),
        })
    }

    /// Without the last columns of a file that has no header, if no row fills them: its lines end in separators.
    pub fn trimmed(&self, source: &Source) -> Result<Cow<'_, Self>> {
        if !self.header.options.no_header {
            return Ok(Cow::Borrowed(self));
        }
        Ok(Cow::Owned(self.cut_to(self.filled_columns(source, self.body_start, 0)?)))
    }

    /// The columns up to the last that a row from `start` on fills, or that is known to be `filled`.
    pub fn filled_columns(&self, source: &Source, start: usize, mut filled: usize) -> Result<usize> {
        let mut rows = Rows::new(source, start..source.bytes.len(), self.separator);
        while filled < self.header.names.all().len() && rows.advance()? {
            filled = (filled..rows.width()).rfind(|&column| !rows.field(column).is_empty()).map_or(filled, |it| it + 1);
        }
        Ok(filled)
    }

    /// With only the first `columns` of a file that has no header.
    pub fn cut_to(&self, columns: usize) -> Self {
        let names = self.header.names.all().iter().take(columns).cloned().collect();
        let names = ColumnNames::new(names).expect("the names are numbers");
        Self { header: Header { names, ..self.header.clone() }, ..self.clone() }
    }
}

/// The first rows that aren't empty, as one separator splits them.
struct Sample {
    separator: u8,
    rows: Vec<Shape>,
    /// The commonest number of fields; of two as common, the greater.
    width: usize,
    rows_of_that_width: usize,
}

struct Shape {
    start: usize,
    fields: usize,
    filled: usize,
}

impl Sample {
    fn take(source: &Source, start: usize, separator: u8) -> Self {
        let shape = |record: ::csv::ByteRecord| Shape {
            start: start + record.position().map_or(0, |position| position.byte() as usize),
            fields: record.len(),
            filled: record.iter().filter(|field| !field.trim_ascii().is_empty()).count(),
        };
        // Splitting bytes that are in memory into rows of any length can't fail.
        let shapes =
            reader(&source.bytes[start..], separator).into_byte_records().map_while(|record| record.ok()).map(shape);
        let rows = Vec::from_iter(shapes.filter(|row| row.filled > 0).take(SAMPLE_ROWS));
        let tally = |row: &Shape| (rows.iter().filter(|other| other.fields == row.fields).count(), row.fields);
        let (rows_of_that_width, width) = rows.iter().map(tally).max().unwrap_or((0, 1));
        Self { separator, rows, width, rows_of_that_width }
    }

    /// A real separator splits the header as it splits the rows; a decimal comma does not.
    fn merit(&self) -> Option<(usize, usize)> {
        (self.width > 1).then_some((self.rows_of_that_width, self.width))
    }

    /// The rows above the header: titles, notes and group names, which fill at most half of the columns.
    fn title_rows(&self) -> usize {
        let usual = self.rows.iter().filter(|row| row.fields == self.width);
        let columns = usual.map(|row| row.filled).max().unwrap_or(0);
        self.rows.iter().take_while(|row| 2 * row.filled <= columns).count()
    }
}

fn best_sample(source: &Source, start: usize) -> Result<Sample> {
    let mut samples = SEPARATORS.map(|separator| Sample::take(source, start, separator));
    samples.sort_by_key(|sample| Reverse(sample.merit()));
    let [best, second, ..] = samples;
    if best.merit().is_some() && best.merit() == second.merit() {
        let (best, second) = (char::from(best.separator), char::from(second.separator));
        return Err(
            source.fault_in_row(start, format!("{best:?} or {second:?} could separate the fields; give --separator"))
        );
    }
    Ok(best)
}

fn column_names(source: &Source, header: &Rows, numbered: bool) -> Result<ColumnNames> {
    let columns = header.width();
    if columns > MAX_COLUMNS {
        return Err(
            source.fault_in_row(header.start, format!("there are {columns} columns; the limit is {MAX_COLUMNS}"))
        );
    }
    let name = |column: usize| if numbered { column.to_string() } else { composed(header.field(column)).into_owned() };
    let mut names = Vec::from_iter((0..columns).map(name));
    while names.pop_if(|name| name.is_empty()).is_some() {}
    let refuse = |column, fault: String| {
        let fault = format!("{fault}; rename it, or give --header-line or --no-header if this line is not the header");
        source.fault_in_field(header.start, column, None, fault)
    };
    if let Some(column) = (1..names.len()).find(|&column| names[column].is_empty()) {
        return Err(refuse(column, "the column has no name".into()));
    }
    ColumnNames::new(names).map_err(|[first, second]| {
        refuse(second, format!("column {} is also named {}", first + 1, quoted(header.field(second))))
    })
}
