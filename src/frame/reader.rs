//! Separate columns, read as one dense matrix.

use std::ops::Range;
use std::sync::Arc;

use super::Keeper;
use super::numbers::Numbers;
use crate::Result;
use crate::base::buffer::Buffer;
use crate::matrix::{Dense, Values};

/// The numbers of one column, in runs that follow each other.
pub(super) struct Lane {
    runs: Vec<Arc<dyn Numbers>>,
    /// The first row of each run, and then the number of rows.
    starts: Vec<usize>,
}

impl Lane {
    pub fn new(runs: Vec<Arc<dyn Numbers>>) -> Self {
        let mut starts = vec![0];
        runs.iter().for_each(|run| starts.push(starts[starts.len() - 1] + run.len()));
        Self { runs, starts }
    }

    pub fn len(&self) -> usize {
        self.starts[self.runs.len()]
    }

    /// The run that holds `row`, and the row's number within it.
    fn find(&self, row: usize) -> (&dyn Numbers, usize) {
        let run = self.starts.partition_point(|&start| start <= row) - 1;
        (&*self.runs[run], row - self.starts[run])
    }

    fn at(&self, row: usize) -> f64 {
        let (run, row) = self.find(row);
        run.at(row)
    }

    /// Fills `out` from the row `first` on, having `read` fill each run's part.
    pub fn read<F>(&self, first: usize, out: &mut [F], read: impl Fn(&dyn Numbers, usize, &mut [F])) {
        let mut done = 0;
        while done < out.len() {
            let (run, row) = self.find(first + done);
            let count = (run.len() - row).min(out.len() - done);
            read(run, row, &mut out[done..][..count]);
            done += count;
        }
    }
}

pub(super) struct ColumnReader {
    lanes: Vec<Lane>,
    fits_f32: bool,
    _keepers: Vec<Keeper>,
}

impl ColumnReader {
    pub fn new(lanes: Vec<Lane>, keepers: Vec<Keeper>) -> Self {
        let fits_f32 = lanes.iter().flat_map(|lane| &lane.runs).all(|run| run.fits_f32());
        Self { lanes, fits_f32, _keepers: keepers }
    }
}

impl Dense for ColumnReader {
    fn read_row(&self, row: usize, out: &mut [f64]) {
        out.iter_mut().zip(&self.lanes).for_each(|(out, lane)| *out = lane.at(row));
    }

    fn read_column(&self, col: usize, first_row: usize, out: &mut [f64]) {
        self.lanes[col].read(first_row, out, |run, first, out| run.read_f64(first, out));
    }

    fn gather_column(&self, col: usize, rows: &[usize], out: &mut [f64]) {
        out.iter_mut().zip(rows).for_each(|(out, &row)| *out = self.lanes[col].at(row));
    }

    fn fits_f32(&self) -> bool {
        self.fits_f32
    }

    fn read_columns_f32(&self, rows: Range<usize>, cols: &[usize], out: &mut [f32], stride: usize) {
        for (index, &col) in cols.iter().enumerate() {
            let out = &mut out[index * stride..][..rows.len()];
            self.lanes[col].read(rows.start, out, |run, first, out| run.read_f32(first, out));
        }
    }

    fn read_columns_f64(&self, rows: Range<usize>, cols: &[usize], out: &mut [f64], stride: usize) {
        for (index, &col) in cols.iter().enumerate() {
            self.read_column(col, rows.start, &mut out[index * stride..][..rows.len()]);
        }
    }

    fn values(&self) -> Result<Values<'_>> {
        let (rows, cols) = (self.lanes.first().map_or(0, Lane::len), self.lanes.len());
        let mut values = Buffer::zeroed(rows.saturating_mul(cols))?;
        (0..rows).for_each(|row| self.read_row(row, &mut values[row * cols..][..cols]));
        Ok(Values::new::<f64>(values, 1))
    }
}
