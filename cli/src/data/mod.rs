//! Opening data files, and the options that say how they are written.

mod columns;
mod input;
mod long;
mod parquet;

use std::num::NonZeroUsize;
use std::path::Path;

use clap::{Args, ValueEnum};
use ferroboost::collective::Group;
use ferroboost::io::{
    ColumnFile, CsvOptions, DataFile, DateOrder, DecimalMark, FileFormat, LongFile, Parts, Roles, Share, Table,
};
use ferroboost::{Forest, Params, Result};

pub use self::columns::Columns;
use self::input::Input;
pub use self::input::{is_standard_input, name_of};
use self::long::LongInput;
use crate::output::note;

#[derive(Args)]
#[command(next_help_heading = "Reading options, for files that leave a doubt")]
pub struct Format {
    /// The kind of text file. The other options here are for CSV.
    #[arg(long = "format", value_name = "FORMAT")]
    kind: Option<Kind>,
    /// The character between fields, or `tab`.
    #[arg(long, value_name = "CHARACTER", value_parser = separator)]
    separator: Option<u8>,
    /// The decimal mark. The other mark, or a space, may then group thousands.
    #[arg(long, value_name = "MARK")]
    decimal: Option<Decimal>,
    /// What comes first in a date such as 01/02/2024.
    #[arg(long, value_name = "ORDER")]
    dates: Option<Dates>,
    /// The line that names the columns, counted from 1.
    #[arg(long, value_name = "N")]
    header_line: Option<NonZeroUsize>,
    /// The first row is data. The columns are then named 0, 1, 2, ...
    #[arg(long, conflicts_with = "header_line")]
    no_header: bool,
    /// More words for a missing value, separated by commas.
    #[arg(long, value_name = "WORDS", value_delimiter = ',', allow_negative_numbers = true)]
    missing: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    #[value(alias = "tsv")]
    Csv,
    #[value(aliases = ["letor", "svmlight"])]
    Libsvm,
}

#[derive(Clone, Copy, ValueEnum)]
enum Decimal {
    Point,
    Comma,
}

#[derive(Clone, Copy, ValueEnum)]
enum Dates {
    DayFirst,
    MonthFirst,
}

/// What the rows of a file are for.
pub enum Purpose<'a> {
    Training(&'a Roles),
    Continuation(&'a Forest, &'a Roles),
    /// With the heading of the training rows.
    Validation(&'a Table),
}

impl Format {
    /// This rank's rows of a file. Under `cache_dir`, their values are not in memory.
    pub fn share(&self, path: &Path, purpose: Purpose, params: &Params, group: &Group) -> Result<Share> {
        let folder = Some(Path::new(&params.cache_dir)).filter(|_| !params.cache_dir.is_empty());
        if folder.is_none() && group.is_alone() {
            let file = self.open(path, params.threads)?;
            return Ok(Share::from(match purpose {
                Purpose::Training(roles) => file.training_table(roles)?,
                Purpose::Continuation(forest, roles) => file.continuation_table(forest, roles)?,
                Purpose::Validation(heading) => file.validation_table(heading)?,
            }));
        }
        let (input, stamp) = LongInput::open(path, folder, !group.is_alone())?;
        let share = self.long_file(name_of(path), input, params.threads, group).and_then(|mut file| {
            folder.into_iter().for_each(|folder| file.spool_in(folder));
            match purpose {
                Purpose::Training(roles) => file.training_share(roles),
                Purpose::Continuation(forest, roles) => file.continuation_share(forest, roles),
                Purpose::Validation(heading) => file.validation_share(heading),
            }
        });
        // A change is the likelier cause of any other fault.
        stamp.check_unchanged().and(share)
    }

    fn long_file(&self, name: &Path, input: LongInput, threads: usize, group: &Group) -> Result<LongFile> {
        let options = self.options(threads);
        let file = match input {
            LongInput::Text(text) => LongFile::of_text(name, text, self.file_format(), &options, group)?,
            LongInput::Parquet(source) => LongFile::of_columns(ColumnFile::new(name, source, &options)?, group),
        };
        file.header_line().into_iter().for_each(|line| self.note_title(name, line));
        Ok(file)
    }

    /// The whole file.
    pub fn open(&self, path: &Path, threads: usize) -> Result<DataFile> {
        let (name, options) = (name_of(path), self.options(threads));
        let file = match Input::open(path)? {
            Input::Text(reader) => DataFile::read(name, reader, self.file_format(), &options)?,
            Input::Parquet(source) => DataFile::Columns(Box::new(ColumnFile::new(name, source, &options)?)),
        };
        if let DataFile::Csv(csv) = &file {
            self.note_title(name, csv.header_line());
        }
        Ok(file)
    }

    /// The rows for `forest` to score, a part at a time.
    pub fn parts<'a>(&self, path: &Path, forest: &'a Forest, threads: usize) -> Result<Parts<'a>> {
        let (name, options) = (name_of(path), self.options(threads));
        let parts = match Input::open(path)? {
            Input::Text(reader) => Parts::of_text(name, reader, self.file_format(), &options, forest)?,
            Input::Parquet(source) => Parts::of_columns(&ColumnFile::new(name, source, &options)?, forest)?,
        };
        parts.header_line().into_iter().for_each(|line| self.note_title(name, line));
        Ok(parts)
    }

    fn note_title(&self, name: &Path, header_line: usize) {
        if self.header_line.is_none() && !self.no_header && header_line > 1 {
            note(format_args!("{}: skipping what is above the header on line {header_line}", name.display()));
        }
    }

    fn file_format(&self) -> Option<FileFormat> {
        self.kind.map(|kind| match kind {
            Kind::Csv => FileFormat::Csv,
            Kind::Libsvm => FileFormat::Libsvm,
        })
    }

    fn options(&self, threads: usize) -> CsvOptions {
        let mut options = CsvOptions::default();
        options.separator = self.separator;
        options.decimal = self.decimal.map(|decimal| match decimal {
            Decimal::Point => DecimalMark::Point,
            Decimal::Comma => DecimalMark::Comma,
        });
        options.dates = self.dates.map(|dates| match dates {
            Dates::DayFirst => DateOrder::DayFirst,
            Dates::MonthFirst => DateOrder::MonthFirst,
        });
        options.header_line = self.header_line.map(NonZeroUsize::get);
        options.no_header = self.no_header;
        options.missing.clone_from(&self.missing);
        options.threads = threads;
        options
    }
}

fn separator(text: &str) -> std::result::Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => Err("give `tab`, or one ASCII character other than a quote or a line end"),
    }
}
