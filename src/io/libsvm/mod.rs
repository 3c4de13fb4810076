//! LIBSVM and LETOR text: `label [qid:ID] index:value ... [# comment]`. Index i is column i, and the rest are 0.

mod collect;
mod line;
mod recognise;

use std::borrow::Borrow;
use std::path::Path;

use self::collect::{Collector, Use};
pub(super) use self::recognise::recognises;
use super::file::Purpose;
use super::names::quoted;
use super::origin::fault_in_file;
use super::share::Readers;
use super::source::Source;
use super::{Fault, Roles, Share, Table};
use crate::{Forest, Result};

/// The text of a LIBSVM or LETOR file. Its tables are sparse, and their features have no names.
pub struct LibsvmFile {
    source: Source,
}

impl LibsvmFile {
    /// Reads the file, which may be a pipe, into memory.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Source::read(path.as_ref()).map(Self::new)
    }

    pub(super) fn new(source: Source) -> Self {
        Self { source }
    }

    /// The rows to train on, with columns up to the greatest index. Of `roles`, only the position applies.
    pub fn training_table(&self, roles: &Roles) -> Result<Table> {
        self.table(Purpose::Training(roles))
    }

    /// The rows to validate on, padded or cut to the features of `train`.
    pub fn validation_table(&self, train: &Table) -> Result<Table> {
        self.table(Purpose::Validation(train))
    }

    /// The rows for a model to score, padded or cut to its features. If those have names, an index past them is an
    /// error.
    pub fn scoring_table(&self, forest: &Forest) -> Result<Table> {
        self.table(Purpose::Scoring(forest))
    }

    pub(super) fn table(&self, purpose: Purpose) -> Result<Table> {
        read(&self.source.path, [Ok(&self.source)].into_iter(), purpose, &Readers::default())?.into_table()
    }
}

/// Reads this worker's `sections` of the file at `path`.
pub(super) fn read(
    path: &Path,
    sections: impl Iterator<Item = Result<impl Borrow<Source>>>,
    purpose: Purpose,
    readers: &Readers,
) -> Result<Share> {
    let usage = usage(purpose).map_err(|fault| fault_in_file(path, fault))?;
    let mut collector = Collector::new(usage, readers.folder)?;
    for section in sections {
        collector.add_section(section?.borrow())?;
    }
    let share = collector.finish(path, &readers.group)?;
    if matches!(purpose, Purpose::Validation(train) if train.queries.is_some()) && !share.has_queries() {
        return Err(fault_in_file(path, "the lines have no qid:, but those of the training file do".into()));
    }
    Ok(share)
}

fn usage(purpose: Purpose) -> std::result::Result<Use, Fault> {
    let (forest, roles) = match purpose {
        Purpose::Validation(train) if train.feature_names.is_empty() => {
            return Ok(Use { width: Some(train.features()), named: false, needs_labels: true, position: None });
        }
        Purpose::Validation(_) => {
            return Err("this file is LIBSVM, but the training file is CSV or Parquet; they must be alike".into());
        }
        Purpose::Training(roles) => (None, Some(roles)),
        Purpose::Scoring(forest) => (Some(forest), None),
        Purpose::Evaluation(forest, roles) | Purpose::Continuation(forest, roles) => (Some(forest), Some(roles)),
    };
    if let Some(flag) = roles.and_then(Roles::flag_needing_names) {
        return Err(format!("{flag} is for CSV; this file is LIBSVM, whose lines mark their own label and qid:"));
    }
    let index = |text: &str| {
        text.parse().map_err(|_| format!("--position is {}, but for a LIBSVM file it must be an index", quoted(text)))
    };
    Ok(Use {
        width: forest.map(|forest| forest.features),
        named: forest.is_some_and(|forest| !forest.feature_names.is_empty()),
        needs_labels: roles.is_some(),
        position: roles.and_then(|roles| roles.position.as_deref()).map(index).transpose()?,
    })
}

impl std::fmt::Debug for LibsvmFile {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "LibsvmFile({} bytes)", self.source.bytes.len())
    }
}
