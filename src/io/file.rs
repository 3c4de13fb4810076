//! A data file of any format.

use std::path::Path;

use super::source::Source;
use super::{CsvFile, CsvOptions, LibsvmFile, Roles, Table, libsvm};
use crate::{Forest, Result};

/// A way of writing rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileFormat {
    /// Delimited text with a header.
    Csv,
    /// Lines of `label [qid:ID] index:value ...`, also known as LETOR and SVMlight.
    Libsvm,
}

/// A file that has been read into memory, and whose format is known.
#[derive(Debug)]
#[non_exhaustive]
pub enum DataFile {
    /// Delimited text.
    Csv(Box<CsvFile>),
    /// LIBSVM or LETOR text.
    Libsvm(LibsvmFile),
}

impl DataFile {
    /// Reads the file, which may be a pipe. Without a `format`, its content decides.
    pub fn open(path: impl AsRef<Path>, format: Option<FileFormat>, options: &CsvOptions) -> Result<Self> {
        let source = Source::read(path.as_ref())?;
        let by_content = || if libsvm::recognises(&source) { FileFormat::Libsvm } else { FileFormat::Csv };
        match format.unwrap_or_else(by_content) {
            FileFormat::Csv => Ok(Self::Csv(Box::new(CsvFile::new(source, options)?))),
            FileFormat::Libsvm if *options == CsvOptions::default() => Ok(Self::Libsvm(LibsvmFile::new(source))),
            FileFormat::Libsvm => Err(source.fault(
                "--separator, --decimal, --header-line and --missing are for CSV, but this file is read as LIBSVM; \
                 drop them, or give --format csv"
                    .into(),
            )),
        }
    }

    /// The rows to train on.
    pub fn training_table(&self, roles: &Roles) -> Result<Table> {
        match self {
            Self::Csv(file) => file.training_table(roles),
            Self::Libsvm(file) => file.training_table(roles),
        }
    }

    /// The rows to validate on, read as those of `train` were. Both files must have the same format.
    pub fn validation_table(&self, train: &Table) -> Result<Table> {
        match self {
            Self::Csv(file) => file.validation_table(train),
            Self::Libsvm(file) => file.validation_table(train),
        }
    }

    /// The rows for a model to score.
    pub fn scoring_table(&self, forest: &Forest) -> Result<Table> {
        match self {
            Self::Csv(file) => file.scoring_table(forest),
            Self::Libsvm(file) => file.scoring_table(forest),
        }
    }
}
