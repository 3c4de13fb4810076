//! A data file of any format.

use std::io::Read;
use std::path::Path;

use super::source::Source;
use super::{ColumnFile, CsvFile, CsvOptions, LibsvmFile, Roles, Table, libsvm};
use crate::{Forest, Result};

/// A way of writing rows as text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileFormat {
    /// Delimited text with a header.
    Csv,
    /// Lines of `label [qid:ID] index:value ...`, also known as LETOR and SVMlight.
    Libsvm,
}

impl FileFormat {
    /// The one that is `given`, or else the one that `source` begins like.
    pub(super) fn of(source: &Source, given: Option<Self>, options: &CsvOptions) -> Result<Self> {
        let format = given.unwrap_or_else(|| if libsvm::recognises(source) { Self::Libsvm } else { Self::Csv });
        if format == Self::Libsvm && *options != (CsvOptions { threads: options.threads, ..CsvOptions::default() }) {
            let fault = "--separator, --decimal, --dates, --header-line, --no-header and --missing are for CSV, but \
                         this file is read as LIBSVM; drop them, or give --format csv";
            return Err(source.fault(fault.into()));
        }
        Ok(format)
    }
}

/// What a table is read for.
#[derive(Clone, Copy)]
pub(super) enum Purpose<'a> {
    Training(&'a Roles),
    Validation(&'a Table),
    Scoring(&'a Forest),
    Evaluation(&'a Forest, &'a Roles),
    Continuation(&'a Forest, &'a Roles),
}

/// A file whose format is known. Text has been read into memory; [`Parts`](super::Parts) does without that.
#[derive(Debug)]
#[non_exhaustive]
pub enum DataFile {
    /// Delimited text.
    Csv(Box<CsvFile>),
    /// LIBSVM or LETOR text.
    Libsvm(LibsvmFile),
    /// Columns that have types, as in Parquet.
    Columns(Box<ColumnFile>),
}

impl DataFile {
    /// Reads a text file, which may be a pipe. Without a `format`, its content decides.
    pub fn open(path: impl AsRef<Path>, format: Option<FileFormat>, options: &CsvOptions) -> Result<Self> {
        Self::new(Source::read(path.as_ref())?, format, options)
    }

    /// Like [`Self::open`], for the text that `reader` gives. Messages call it `name`.
    pub fn read(
        name: impl AsRef<Path>,
        reader: impl Read,
        format: Option<FileFormat>,
        options: &CsvOptions,
    ) -> Result<Self> {
        Self::new(Source::of_reader(name.as_ref(), reader)?, format, options)
    }

    fn new(source: Source, format: Option<FileFormat>, options: &CsvOptions) -> Result<Self> {
        Ok(match FileFormat::of(&source, format, options)? {
            FileFormat::Csv => Self::Csv(Box::new(CsvFile::new(source, options)?)),
            FileFormat::Libsvm => Self::Libsvm(LibsvmFile::new(source)),
        })
    }

    /// The rows to train on.
    pub fn training_table(&self, roles: &Roles) -> Result<Table> {
        self.table(Purpose::Training(roles))
    }

    /// The rows to validate on, read as those of `train` were. Both files must be LIBSVM, or neither.
    pub fn validation_table(&self, train: &Table) -> Result<Table> {
        self.table(Purpose::Validation(train))
    }

    /// The rows for a model to score.
    pub fn scoring_table(&self, forest: &Forest) -> Result<Table> {
        self.table(Purpose::Scoring(forest))
    }

    /// Like [`Self::scoring_table`], with labels to [measure](Table::measure) the model by. A role that is not given
    /// falls to the column that the model's [notes](super::ModelNotes) name.
    pub fn evaluation_table(&self, forest: &Forest, roles: &Roles) -> Result<Table> {
        self.table(Purpose::Evaluation(forest, roles))
    }

    /// Like [`Self::evaluation_table`], to train the model further: new categories are numbered after its own.
    pub fn continuation_table(&self, forest: &Forest, roles: &Roles) -> Result<Table> {
        self.table(Purpose::Continuation(forest, roles))
    }

    fn table(&self, purpose: Purpose) -> Result<Table> {
        match self {
            Self::Csv(file) => file.table(purpose),
            Self::Libsvm(file) => file.table(purpose),
            Self::Columns(file) => file.table(purpose),
        }
    }
}
