//! Setting rows aside to validate on.

use super::Table;
use crate::Result;
use crate::base::error::ensure;
use crate::base::random::{Draws, Purpose};

impl Table {
    /// Splits the rows into (kept, held out), each in its original order.
    ///
    /// `share` of them, rounded, are held out. Which ones depends only on `seed` and the number of rows.
    pub fn hold_out(&self, share: f64, seed: u64) -> Result<(Self, Self)> {
        ensure!(share > 0.0 && share < 1.0, Argument, "the share to hold out is {share}; it must be between 0 and 1");
        let rows = self.rows();
        let count = (share * rows as f64).round() as usize;
        ensure!(count > 0, Data, "holding out {share} of {rows} rows leaves none to validate on");
        ensure!(count < rows, Data, "holding out {share} of {rows} rows leaves none to train on");
        let draws = Draws::new(seed, 0, Purpose::Holdout);
        let (mut kept, mut held) = (Vec::new(), Vec::new());
        // Selection sampling: a row's chance is the rows still wanted over the rows still to come.
        for row in 0..rows {
            if draws.below(row as u64, rows - row) < count - held.len() { held.push(row) } else { kept.push(row) }
        }
        Ok((self.select(&kept), self.select(&held)))
    }
}
