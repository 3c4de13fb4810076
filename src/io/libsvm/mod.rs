//! LIBSVM and LETOR text: `label [qid:ID] index:value ... [# comment]`. Index i is column i, and the rest are 0.

mod collect;
mod line;
mod recognise;

use std::path::Path;

use self::collect::{Collector, Use};
use self::line::lines;
pub(super) use self::recognise::recognises;
use super::names::quoted;
use super::source::Source;
use super::{Roles, Table};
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
        if let Some(flag) = roles.flag_needing_names() {
            let fault = format!("{flag} is for CSV; this file is LIBSVM, whose lines mark their own label and qid:");
            return Err(self.source.fault(fault));
        }
        let position = roles.position.as_deref().map(|text| self.position_index(text)).transpose()?;
        self.read(Use::Training { position })
    }

    /// The rows to validate on, padded or cut to the features of `train`.
    pub fn validation_table(&self, train: &Table) -> Result<Table> {
        if !train.feature_names.is_empty() {
            return Err(self
                .source
                .fault("this file is LIBSVM, but the training file is CSV; they must be alike".into()));
        }
        let table = self.read(Use::Validation { width: train.features() })?;
        if train.queries.is_some() && table.queries.is_none() {
            return Err(self.source.fault("the lines have no qid:, but those of the training file do".into()));
        }
        Ok(table)
    }

    /// The rows for a model to score, padded or cut to its features. If those have names, an index past them is an
    /// error.
    pub fn scoring_table(&self, forest: &Forest) -> Result<Table> {
        self.read(Use::Scoring { width: forest.features, named: !forest.feature_names.is_empty() })
    }

    fn position_index(&self, text: &str) -> Result<usize> {
        let fault = || format!("--position is {}, but for a LIBSVM file it must be an index", quoted(text));
        text.parse().map_err(|_| self.source.fault(fault()))
    }

    fn read(&self, usage: Use) -> Result<Table> {
        let mut collector = Collector::new(usage);
        for (start, bytes) in lines(&self.source) {
            collector.add(start, bytes).map_err(|fault| self.source.fault_in_row(start, fault))?;
        }
        collector.finish(&self.source)
    }
}

impl std::fmt::Debug for LibsvmFile {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "LibsvmFile({} bytes)", self.source.bytes.len())
    }
}
