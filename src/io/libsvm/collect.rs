//! Gathering lines into a table.

use super::line::{Entry, Line};
use crate::Result;
use crate::io::names::quoted;
use crate::io::queries::{QueryCoder, position};
use crate::io::source::Source;
use crate::io::values::{SparseRows, Values};
use crate::io::{Fault, Labels, Table};

type Checked = std::result::Result<(), Fault>;

/// What the table is for.
#[derive(Clone, Copy)]
pub(super) enum Use {
    Training { position: Option<usize> },
    Validation { width: usize },
    Scoring { width: usize, named: bool },
}

impl Use {
    fn least_width(self) -> usize {
        match self {
            Self::Training { position } => position.map_or(0, |index| index.saturating_add(1)),
            Self::Validation { width } | Self::Scoring { width, .. } => width,
        }
    }

    /// Training saw an index past the width only as absent, so no tree splits on it.
    fn is_feature(self, index: usize) -> bool {
        match self {
            Self::Training { position } => position != Some(index),
            Self::Validation { width } | Self::Scoring { width, .. } => index < width,
        }
    }

    fn needs_labels(self) -> bool {
        !matches!(self, Self::Scoring { .. })
    }
}

pub(super) struct Collector {
    usage: Use,
    rows: SparseRows,
    row_starts: Vec<usize>,
    labels: Vec<f32>,
    /// Present if the first row has a query id.
    queries: Option<QueryCoder>,
    positions: Vec<u32>,
    met_position: bool,
}

impl Collector {
    pub fn new(usage: Use) -> Self {
        Self {
            usage,
            rows: SparseRows::new(usage.least_width()),
            row_starts: Vec::new(),
            labels: Vec::new(),
            queries: None,
            positions: Vec::new(),
            met_position: false,
        }
    }

    /// Takes the line that begins at `start` in the file.
    pub fn add(&mut self, start: usize, bytes: &[u8]) -> Checked {
        let Some(line) = Line::parse(bytes)? else { return Ok(()) };
        if self.usage.needs_labels() && !line.label.is_finite() {
            return Err(format!("the label {} is not finite as a 32-bit float", quoted(line.label_token)));
        }
        self.add_query(&line)?;
        match self.usage {
            Use::Training { position: Some(index) } => self.add_position(&line.entries, index)?,
            Use::Scoring { width, named: true } => check_width(&line.entries, width)?,
            _ => {}
        }
        let features = line.entries.iter().filter(|entry| self.usage.is_feature(entry.index));
        self.rows.push_row(features.map(|entry| (entry.index, entry.value)));
        self.labels.push(line.label);
        self.row_starts.push(start);
        Ok(())
    }

    fn add_query(&mut self, line: &Line) -> Checked {
        if self.row_starts.is_empty() {
            self.queries = line.query.map(|_| QueryCoder::integers());
        }
        match (&mut self.queries, line.query) {
            (Some(coder), Some(id)) => coder.add(id),
            (None, None) => Ok(()),
            (Some(_), None) => {
                Err(format!("no qid: follows the label {}, but the lines above have one", quoted(line.label_token)))
            }
            (None, Some(id)) => Err(format!("there is the query id {}, but the lines above have no qid:", quoted(id))),
        }
    }

    fn add_position(&mut self, entries: &[Entry], index: usize) -> Checked {
        let entry = entries.iter().find(|entry| entry.index == index);
        self.met_position |= entry.is_some();
        self.positions.push(entry.map_or(Ok(0), |entry| position(entry.value, entry.token))?);
        Ok(())
    }

    pub fn finish(self, source: &Source) -> Result<Table> {
        self.check_whole().map_err(|fault| source.fault(fault))?;
        Ok(Table {
            values: Values::Sparse(self.rows),
            feature_names: Default::default(),
            category_names: Default::default(),
            signed_labels: self.labels.iter().all(|label| label.abs() == 1.0),
            labels: self.usage.needs_labels().then(|| Labels {
                name: "label".into(),
                values: self.labels,
                classes: None,
            }),
            weights: None,
            queries: self.queries.map(|coder| coder.finish("qid")),
            positions: self.met_position.then_some(self.positions),
            origin: source.origin(self.row_starts),
        })
    }

    fn check_whole(&self) -> Checked {
        match self.usage {
            usage if usage.needs_labels() && self.labels.is_empty() => Err("there are no rows".into()),
            Use::Training { position: Some(index) } if !self.met_position => {
                Err(format!("no line has the index {index}, which --position gives"))
            }
            Use::Training { .. } if !self.rows.has_entries() => Err("no line has a feature".into()),
            _ => Ok(()),
        }
    }
}

/// A model with names was trained on all the columns there are, so an index past them means that the two don't line up.
fn check_width(entries: &[Entry], width: usize) -> Checked {
    match entries.iter().find(|entry| entry.index >= width) {
        Some(entry) => Err(format!(
            "{} is past the model's {width} named features, whose indices count from 0",
            quoted(entry.token)
        )),
        None => Ok(()),
    }
}
