//! Setting rows aside to validate on.

use std::ops::Range;

use super::Table;
use crate::Result;
use crate::base::error::ensure;
use crate::base::random::{Draws, Purpose};
use crate::collective::Group;

impl Table {
    /// Splits the rows into (kept, held out), each in its original order.
    ///
    /// `share` of them, rounded, are held out. Which ones depends only on `seed` and the number of rows. If there are
    /// queries, that share of them is held out, whole, and which ones depends only on `seed` and their ids.
    pub fn hold_out(&self, share: f64, seed: u64) -> Result<(Self, Self)> {
        let is_held = held_rows(0..self.rows(), self.rows(), self.query_ids(), share, seed, &Group::alone())?;
        let (held, kept): (Vec<_>, Vec<_>) = (0..self.rows()).partition(|&row| is_held[row]);
        Ok((self.select(&kept), self.select(&held)))
    }

    /// At most `rows` of the rows, drawn at random and kept in their order.
    pub fn sample(&self, rows: usize, seed: u64) -> Self {
        let is_drawn = sampled_rows(0..self.rows(), self.rows(), rows, seed);
        self.select(&Vec::from_iter((0..self.rows()).filter(|&row| is_drawn[row])))
    }
}

/// Whether each of a worker's `own` rows, of so many `rows` in all, is held out.
pub(super) fn held_rows(
    own: Range<usize>,
    rows: usize,
    query_ids: Option<&[u64]>,
    share: f64,
    seed: u64,
    group: &Group,
) -> Result<Vec<bool>> {
    ensure!(share > 0.0 && share < 1.0, Argument, "the share to hold out is {share}; it must be between 0 and 1");
    let draws = Draws::new(seed, 0, Purpose::Holdout);
    match query_ids {
        Some(ids) => draw_queries(ids, share, draws, group),
        None => Ok(draw_rows(own, rows, held_count(share, rows, "rows")?, draws)),
    }
}

/// Likewise for a sample of `wanted` rows.
pub(super) fn sampled_rows(own: Range<usize>, rows: usize, wanted: usize, seed: u64) -> Vec<bool> {
    draw_rows(own, rows, wanted, Draws::new(seed, 1, Purpose::Holdout))
}

/// Selection sampling: a row's chance is the rows still wanted over the rows still to come.
fn draw_rows(own: Range<usize>, rows: usize, mut wanted: usize, draws: Draws) -> Vec<bool> {
    let mut is_held = |row: usize| {
        let held = draws.below(row as u64, rows - row) < wanted;
        wanted -= usize::from(held);
        held
    };
    (0..own.start).for_each(|row| _ = is_held(row));
    own.map(is_held).collect()
}

/// Holds the rows of the queries with the lowest draws. No two ids have the same draw.
fn draw_queries(row_ids: &[u64], share: f64, draws: Draws, group: &Group) -> Result<Vec<bool>> {
    let own = Vec::from_iter(row_ids.chunk_by(|a, b| a == b).map(|run| draws.at(run[0])));
    let mut sorted = group.gather(&own)?.concat();
    sorted.sort_unstable();
    sorted.dedup();
    let first_kept = sorted[held_count(share, sorted.len(), "queries")?];
    Ok(row_ids.iter().map(|&id| draws.at(id) < first_kept).collect())
}

fn held_count(share: f64, total: usize, plural: &str) -> Result<usize> {
    let count = (share * total as f64).round() as usize;
    ensure!(count > 0, Data, "holding out {share} of {total} {plural} leaves none to validate on");
    ensure!(count < total, Data, "holding out {share} of {total} {plural} leaves none to train on");
    Ok(count)
}
