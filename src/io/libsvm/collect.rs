//! Gathering lines into a table.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::line::{Entry, Line, lines};
use crate::Result;
use crate::collective::Group;
use crate::io::names::quoted;
use crate::io::origin::{Origin, fault_in_file};
use crate::io::queries::{QueryCoder, position};
use crate::io::share::Pile;
use crate::io::source::Source;
use crate::io::values::Values;
use crate::io::{Fault, Labels, Share, Table};

type Checked = std::result::Result<(), Fault>;

/// What to take from each line.
#[derive(Clone, Copy)]
pub(super) struct Use {
    /// The number of features, if a model or a training table has settled it.
    pub width: Option<usize>,
    /// Whether those features have names.
    pub named: bool,
    pub needs_labels: bool,
    /// The index that holds the position.
    pub position: Option<usize>,
}

impl Use {
    fn least_width(self) -> usize {
        self.width.or(self.position.map(|index| index.saturating_add(1))).unwrap_or(0)
    }

    /// Training saw an index past the width only as absent, so no tree splits on it.
    fn is_feature(self, index: usize) -> bool {
        self.position != Some(index) && self.width.is_none_or(|width| index < width)
    }
}

/// What one worker's lines show of the whole file.
#[derive(Default, Serialize, Deserialize)]
struct Findings {
    first_line: Option<usize>,
    has_queries: bool,
    has_entries: bool,
    has_position: bool,
    has_unsigned_label: bool,
    width: usize,
}

pub(super) struct Collector {
    usage: Use,
    pile: Pile,
    found: Findings,
    labels: Vec<f32>,
    queries: QueryCoder,
    query_ids: Vec<u64>,
    positions: Vec<u32>,
}

impl Collector {
    pub fn new(usage: Use, folder: Option<&Path>) -> Result<Self> {
        Ok(Self {
            usage,
            pile: Pile::new(Values::sparse(usage.least_width()), folder)?,
            found: Findings::default(),
            labels: Vec::new(),
            queries: QueryCoder::integers(),
            query_ids: Vec::new(),
            positions: Vec::new(),
        })
    }

    pub fn add_section(&mut self, source: &Source) -> Result<()> {
        let mut row_starts = Vec::new();
        for (start, bytes) in lines(source) {
            let at_line = |fault| source.fault_in_row(start, fault);
            let Some(line) = Line::parse(bytes).map_err(at_line)? else { continue };
            self.add(&line).map_err(at_line)?;
            row_starts.push(start);
        }
        let lines = source.origin(row_starts).lines;
        self.found.first_line = self.found.first_line.or(lines.first().copied());
        self.found.has_entries |= !self.pile.latest.values.entries.is_empty();
        self.pile.end_section(&lines)
    }

    fn add(&mut self, line: &Line) -> Checked {
        if self.usage.needs_labels && !line.label.is_finite() {
            return Err(format!("the label {} is not finite as a 32-bit float", quoted(line.label_token)));
        }
        self.add_query(line)?;
        if let Some(index) = self.usage.position {
            self.add_position(&line.entries, index)?;
        }
        if let Use { width: Some(width), named: true, .. } = self.usage {
            check_width(&line.entries, width)?;
        }
        let features = line.entries.iter().filter(|entry| self.usage.is_feature(entry.index));
        self.pile.latest.values.push_row(features.map(|entry| (entry.index, entry.value)));
        self.found.has_unsigned_label |= line.label.abs() != 1.0;
        self.labels.push(line.label);
        Ok(())
    }

    fn add_query(&mut self, line: &Line) -> Checked {
        if self.labels.is_empty() {
            self.found.has_queries = line.query.is_some();
        }
        match (self.found.has_queries, line.query) {
            (true, Some(id)) => self.queries.code(id).map(|id| self.query_ids.push(id)),
            (false, None) => Ok(()),
            (true, None) => {
                Err(format!("no qid: follows the label {}, but the lines above have one", quoted(line.label_token)))
            }
            (false, Some(id)) => Err(format!("there is the query id {}, but the lines above have no qid:", quoted(id))),
        }
    }

    fn add_position(&mut self, entries: &[Entry], index: usize) -> Checked {
        let entry = entries.iter().find(|entry| entry.index == index);
        self.found.has_position |= entry.is_some();
        self.positions.push(entry.map_or(Ok(0), |entry| position(entry.value, entry.token))?);
        Ok(())
    }

    pub fn finish(mut self, path: &Path, group: &Group) -> Result<Share> {
        self.found.width = self.pile.latest.values.width;
        let origin = |lines| Origin { path: path.into(), unit: "line", lines };
        let mut whole = Findings::default();
        for found in group.gather(&self.found)? {
            whole.extend(found).map_err(|(line, fault)| origin(vec![line]).fault_in_row(0, fault.into()))?;
        }
        whole.check(self.usage).map_err(|fault| fault_in_file(path, fault))?;
        self.queries.pool(path, group)?;
        self.pile.latest.values.width = whole.width;
        let table = Table {
            values: Values::absent(self.labels.len()),
            feature_names: Default::default(),
            category_names: Default::default(),
            signed_labels: !whole.has_unsigned_label,
            labels: self.usage.needs_labels.then(|| Labels {
                names: vec!["label".into()],
                values: self.labels,
                classes: None,
            }),
            merged_labels: None,
            weights: None,
            queries: whole.has_queries.then(|| self.queries.finish("qid", self.query_ids)),
            positions: whole.has_position.then_some(self.positions),
            origin: origin(Vec::new()),
        };
        Share::new(table, self.pile.finish(Default::default()), group)
    }
}

impl Findings {
    /// Takes in those of the lines that follow, or gives the line that is at odds with these.
    fn extend(&mut self, later: Self) -> std::result::Result<(), (usize, &'static str)> {
        match (self.first_line.and(later.first_line), self.has_queries, later.has_queries) {
            (Some(line), true, false) => return Err((line, "no qid: follows the label, but the lines above have one")),
            (Some(line), false, true) => return Err((line, "there is a query id, but the lines above have no qid:")),
            _ => {}
        }
        self.first_line = self.first_line.or(later.first_line);
        self.has_queries |= later.has_queries;
        self.has_entries |= later.has_entries;
        self.has_position |= later.has_position;
        self.has_unsigned_label |= later.has_unsigned_label;
        self.width = self.width.max(later.width);
        Ok(())
    }

    fn check(&self, usage: Use) -> Checked {
        match usage {
            usage if usage.needs_labels && self.first_line.is_none() => Err("there are no rows".into()),
            Use { position: Some(index), .. } if !self.has_position => {
                Err(format!("no line has the index {index}, which --position gives"))
            }
            Use { width: None, .. } if !self.has_entries => Err("no line has a feature".into()),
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
