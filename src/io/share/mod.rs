//! Training from a file that one worker's memory need not hold.
//!
//! Each worker parses its own stretch of a [`LongFile`] once, and the workers agree on what the columns hold. That
//! gives each a [`Share`], whose values wait in memory or in a [`spool`] until they are [`Binned`].

mod binned;
mod deal;
mod file;
mod pieces;
mod spool;
mod stretch;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::binned::Binned;
pub use self::file::LongFile;
use self::pieces::Rows;
pub(super) use self::pieces::{Pieces, Pile};
pub use self::stretch::Text;
use super::holdout::{held_rows, sampled_rows};
use super::origin::Origin;
use super::table::LabelKinds;
use super::values::Values;
use super::{Classes, ModelNotes, Table};
use crate::collective::Group;
use crate::{Objective, Params, Result};

/// Who reads a file, and where its values go.
#[derive(Clone, Default)]
pub(super) struct Readers<'a> {
    pub group: Group,
    /// For a spool. Without one, the values stay in memory.
    pub folder: Option<&'a Path>,
}

/// What each of the other workers has. A worker that is alone never makes its `own`.
pub(super) fn of_others<T: Serialize + DeserializeOwned>(group: &Group, own: impl FnOnce() -> T) -> Result<Vec<T>> {
    if group.is_alone() {
        return Ok(Vec::new());
    }
    let mut all = group.gather(&own())?;
    all.remove(group.rank());
    Ok(all)
}

/// One worker's run of a file's rows, to train or validate on. A [`Table`] is the share of a worker that is alone.
///
/// What it says of the rows, it says of all the workers' rows. They must all make the same calls.
pub struct Share {
    /// All but the values and the lines.
    table: Table,
    pieces: Pieces,
    group: Group,
    /// The number of this worker's first row, and of all the rows.
    first_row: usize,
    rows: usize,
    labels: LabelKinds,
}

impl From<Table> for Share {
    fn from(mut table: Table) -> Self {
        let (rows, labels) = (table.rows(), table.label_kinds());
        let values = std::mem::replace(&mut table.values, Values::absent(rows));
        let pieces = Rows { values, lines: std::mem::take(&mut table.origin.lines) }.into();
        Self { table, pieces, group: Group::alone(), first_row: 0, rows, labels }
    }
}

impl Share {
    /// `table` lacks the values and the lines, which are the `pieces`.
    pub(super) fn new(table: Table, pieces: Pieces, group: &Group) -> Result<Self> {
        let all = group.gather(&(table.rows(), table.label_kinds()))?;
        let rows_before = |rank: usize| all[..rank].iter().map(|(rows, _)| rows).sum();
        let (first_row, rows) = (rows_before(group.rank()), rows_before(group.size()));
        let labels = all.iter().map(|&(_, kinds)| kinds).fold(LabelKinds::default(), LabelKinds::with);
        Ok(Self { table, pieces, group: group.clone(), first_row, rows, labels })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of features.
    pub fn features(&self) -> usize {
        self.pieces.empty.width
    }

    /// See [`Table::feature_names`].
    pub fn feature_names(&self) -> &[String] {
        self.table.feature_names()
    }

    /// See [`Table::category_names`].
    pub fn category_names(&self) -> &BTreeMap<usize, Arc<[String]>> {
        self.table.category_names()
    }

    /// See [`Table::look_alikes`].
    pub fn look_alikes(&self) -> impl Iterator<Item = (usize, [&str; 2])> {
        self.table.look_alikes()
    }

    /// See [`Table::merged_labels`].
    pub fn merged_labels(&self) -> Option<&[String; 2]> {
        self.table.merged_labels()
    }

    /// See [`Table::classes`].
    pub fn classes(&self) -> Option<&Classes> {
        self.table.classes()
    }

    /// Whether the file gave query ids.
    pub fn has_queries(&self) -> bool {
        self.table.queries.is_some()
    }

    /// The highest label, or 0 if none is above that.
    pub fn highest_label(&self) -> f32 {
        self.labels.highest
    }

    /// See [`Table::natural_objective`].
    pub fn natural_objective(&self) -> Objective {
        self.table.objective_for(self.labels)
    }

    /// The notes for a model that is trained on these rows under `params`.
    pub fn notes(&self, params: &Params) -> ModelNotes {
        ModelNotes::new(&self.table, params)
    }

    /// A table without rows, by which a validation file is read.
    pub fn heading(&self) -> Table {
        Table { values: self.pieces.empty.clone(), ..self.table.targets_of(0..0) }
    }

    /// Splits the rows into (kept, held out), as [`Table::hold_out`] does.
    pub fn hold_out(self, share: f64, seed: u64) -> Result<(Self, Self)> {
        let group = self.group.clone();
        let split = || {
            let mut is_chosen = held_rows(self.own_rows(), self.rows, self.table.query_ids(), share, seed, &group)?;
            let held = self.select(&is_chosen)?;
            is_chosen.iter_mut().for_each(|flag| *flag = !*flag);
            let kept = self.select(&is_chosen)?;
            drop(self);
            Ok((kept.dealt()?, held.dealt()?))
        };
        group.agree(split())
    }

    /// The rows that [`Table::sample`] draws, for every worker.
    pub fn sample(&self, rows: usize, seed: u64) -> Result<Table> {
        let is_drawn = sampled_rows(self.own_rows(), self.rows, rows, seed);
        self.group.agree(self.pooled(&is_drawn).and_then(Self::into_table))
    }

    /// This worker's rows, in memory.
    pub fn into_table(self) -> Result<Table> {
        let Rows { values, lines } = self.pieces.into_rows()?;
        Ok(Table { values, origin: Origin { lines, ..self.table.origin }, ..self.table })
    }

    fn own_rows(&self) -> Range<usize> {
        self.first_row..self.first_row + self.table.rows()
    }

    /// Takes a flag for each of this worker's rows.
    fn select(&self, is_chosen: &[bool]) -> Result<Self> {
        let (table, pieces) = self.parts_of(is_chosen);
        Self::new(table, pieces, &self.group)
    }

    fn parts_of(&self, is_chosen: &[bool]) -> (Table, Pieces) {
        (self.table.targets_of((0..is_chosen.len()).filter(|&row| is_chosen[row])), self.pieces.select(is_chosen))
    }
}

impl std::fmt::Debug for Share {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Share({:?} of {} x {})", self.own_rows(), self.rows, self.features())
    }
}
