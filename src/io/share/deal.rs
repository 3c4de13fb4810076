//! Passing rows between workers, so that each has some and no query is cut.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::pieces::Rows;
use super::{Pieces, Share};
use crate::collective::Group;
use crate::io::Table;
use crate::io::origin::fault_in_file;
use crate::io::values::{Values, append};
use crate::{Error, Result};

/// Rows on their way. The names are known on every worker.
#[derive(Serialize, Deserialize)]
struct Parcel {
    rows: Rows,
    labels: Vec<f32>,
    weights: Vec<f32>,
    query_ids: Vec<u64>,
    positions: Vec<u32>,
}

impl Share {
    /// Moves as few rows as will do, and keeps their order.
    pub(super) fn dealt(self) -> Result<Self> {
        if self.group.is_alone() {
            return Ok(self);
        }
        let starts = self.group.gather(&self.first_row)?;
        let wanted = self.fair_starts(&starts)?;
        if wanted == starts {
            return Ok(self);
        }
        let taker = |row: usize| wanted.partition_point(|&start| start <= row) - 1;
        let holder = |row: usize| starts.partition_point(|&start| start <= row) - 1;
        let moves = |row: &usize| taker(*row) != holder(*row);
        let leaves = Vec::from_iter(self.own_rows().map(|row| moves(&row)));
        let pool = self.pooled(&leaves)?;
        // Between two neighbouring starts of either kind, all rows have one holder and one taker.
        let mut bounds = [&starts[..], &wanted, &[self.rows]].concat();
        bounds.sort_unstable();
        let moved = Vec::from_iter(bounds.array_windows().filter(|[start, _]| moves(start)).flat_map(|&[a, b]| a..b));
        let arrivals = |are_earlier: bool| {
            let arrives = |&row: &usize| taker(row) == self.group.rank() && (row < self.first_row) == are_earlier;
            pool.parts_of(&Vec::from_iter(moved.iter().map(arrives)))
        };
        let (mut all, later) = (arrivals(true), arrivals(false));
        let (staying, group) = (self.parts_of(&Vec::from_iter(leaves.iter().map(|flag| !flag))), self.group.clone());
        drop(self);
        [staying, later].into_iter().try_for_each(|more| join(&mut all, more))?;
        Self::new(all.0, all.1, &group)
    }

    /// The first row of each worker: the first query from where it `starts` now, unless that leaves one without any.
    fn fair_starts(&self, starts: &[usize]) -> Result<Vec<usize>> {
        let query_starts = self.query_starts()?;
        let (count, noun) = query_starts.as_ref().map_or((self.rows, "rows"), |it| (it.len(), "queries"));
        let (workers, mut least) = (starts.len(), 0);
        if count < workers {
            let fault =
                format!("{count} {noun} are too few for {workers} workers, as each needs one; use fewer workers");
            return Err(fault_in_file(&self.table.origin.path, fault));
        }
        let fair = |(rank, &start): (usize, &usize)| {
            let nearest = query_starts.as_ref().map_or(start, |it| it.partition_point(|&other| other < start));
            let unit = nearest.clamp(least, count - (workers - rank));
            least = unit + 1;
            query_starts.as_ref().map_or(unit, |it| it[unit])
        };
        Ok(starts.iter().enumerate().map(fair).collect())
    }

    /// The first row of every query, if there are queries. One whose rows are not together is refused.
    pub(super) fn query_starts(&self) -> Result<Option<Vec<usize>>> {
        let Some(ids) = self.table.query_ids() else { return Ok(None) };
        let own = (0..ids.len()).filter(|&row| row == 0 || ids[row] != ids[row - 1]);
        let own = own.map(|row| (ids[row], self.first_row + row));
        // A look at this worker's rows alone finds a shuffled file out before a list of all its rows is made.
        self.refuse_repeats(own.clone())?;
        let mut all = self.group.gather(&Vec::from_iter(own))?.concat();
        all.dedup_by_key(|(id, _)| *id);
        self.refuse_repeats(all.iter().copied())?;
        Ok(Some(all.into_iter().map(|(_, start)| start).collect()))
    }

    /// Takes the id and the first row of runs of rows. The worker that has the first repeat names its line.
    fn refuse_repeats(&self, mut runs: impl Iterator<Item = (u64, usize)>) -> Result<()> {
        let mut seen = HashSet::new();
        let repeat = runs.find(|&(id, _)| !seen.insert(id)).filter(|(_, row)| self.own_rows().contains(row));
        let refusal = |(_, row): (u64, usize)| {
            let problem = "is that of earlier rows, and other queries lie between. From disk or on several workers, a \
                           query's rows must be together; sort the file by query";
            let error = Error::Row { row: row - self.first_row, noun: "query id".into(), problem: problem.into() };
            self.table.origin.locate_by(error, |row| self.pieces.line(row))
        };
        self.group.agree(repeat.map(refusal).map_or(Ok(()), Err))
    }

    /// The rows that all the workers have flagged, as the share of one that is alone.
    pub(super) fn pooled(&self, is_chosen: &[bool]) -> Result<Self> {
        let (table, pieces) = self.parts_of(is_chosen);
        let own = Parcel {
            rows: pieces.into_rows()?,
            labels: table.labels.map(|it| it.values).unwrap_or_default(),
            weights: table.weights.map(|it| it.values).unwrap_or_default(),
            query_ids: table.queries.map(|it| it.ids).unwrap_or_default(),
            positions: table.positions.unwrap_or_default(),
        };
        let mut all = (self.table.targets_of(0..0), self.pieces.emptied());
        for Parcel { rows, labels, weights, query_ids, positions } in self.group.gather(&own)? {
            all.0.add_targets(rows.values.rows, &labels, &weights, &query_ids, &positions)?;
            all.1.append(rows.into())?;
        }
        Self::new(all.0, all.1, &Group::alone())
    }
}

fn join((table, pieces): &mut (Table, Pieces), (later, later_pieces): (Table, Pieces)) -> Result<()> {
    let labels = later.labels().map_or(&[][..], |it| &it.values);
    let (weights, ids) = (later.weights().unwrap_or_default(), later.query_ids().unwrap_or_default());
    table.add_targets(later.rows(), labels, weights, ids, later.positions().unwrap_or_default())?;
    pieces.append(later_pieces)
}

impl Table {
    /// Adds rows to a table that has no values.
    fn add_targets(&mut self, rows: usize, labels: &[f32], weights: &[f32], ids: &[u64], places: &[u32]) -> Result<()> {
        self.values = Values::absent(self.rows() + rows);
        self.labels.iter_mut().try_for_each(|it| append(&mut it.values, labels))?;
        self.weights.iter_mut().try_for_each(|it| append(&mut it.values, weights))?;
        self.queries.iter_mut().try_for_each(|it| append(&mut it.ids, ids))?;
        self.positions.iter_mut().try_for_each(|it| append(it, places))
    }
}
