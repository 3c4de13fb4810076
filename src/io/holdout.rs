//! Setting rows aside to validate on.

use std::collections::BTreeSet;

use super::Table;
use crate::Result;
use crate::base::error::ensure;
use crate::base::random::{Draws, Purpose};

impl Table {
    /// Splits the rows into (kept, held out), each in its original order.
    ///
    /// `share` of them, rounded, are held out. Which ones depends only on `seed` and the number of rows. If there are
    /// queries, that share of them is held out, whole, and which ones depends only on `seed` and their ids.
    pub fn hold_out(&self, share: f64, seed: u64) -> Result<(Self, Self)> {
        ensure!(share > 0.0 && share < 1.0, Argument, "the share to hold out is {share}; it must be between 0 and 1");
        let draws = Draws::new(seed, 0, Purpose::Holdout);
        let is_held = match self.query_ids() {
            Some(ids) => draw_queries(ids, share, draws)?,
            None => draw_rows(self.rows(), share, draws)?,
        };
        let (held, kept): (Vec<_>, Vec<_>) = (0..self.rows()).partition(|&row| is_held[row]);
        Ok((self.select(&kept), self.select(&held)))
    }
}

/// Selection sampling: a row's chance is the rows still wanted over the rows still to come.
fn draw_rows(rows: usize, share: f64, draws: Draws) -> Result<Vec<bool>> {
    let mut wanted = held_count(share, rows, "rows")?;
    let is_held = |row: usize| {
        let held = draws.below(row as u64, rows - row) < wanted;
        wanted -= usize::from(held);
        held
    };
    Ok((0..rows).map(is_held).collect())
}

/// Holds the rows of the queries with the lowest draws. No two ids have the same draw.
fn draw_queries(row_ids: &[u64], share: f64, draws: Draws) -> Result<Vec<bool>> {
    let sorted = Vec::from_iter(BTreeSet::from_iter(row_ids.iter().map(|&id| draws.at(id))));
    let first_kept = sorted[held_count(share, sorted.len(), "queries")?];
    Ok(row_ids.iter().map(|&id| draws.at(id) < first_kept).collect())
}

fn held_count(share: f64, total: usize, plural: &str) -> Result<usize> {
    let count = (share * total as f64).round() as usize;
    ensure!(count > 0, Data, "holding out {share} of {total} {plural} leaves none to validate on");
    ensure!(count < total, Data, "holding out {share} of {total} {plural} leaves none to train on");
    Ok(count)
}
