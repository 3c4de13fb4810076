//! The sample of rows that decides the bins.

use std::ops::Range;

use crate::Result;
use crate::base::buffer::try_collect;
use crate::base::random::{Draws, Purpose};
use crate::matrix::{Csr, Dense};

/// One row from each of `size` equal stretches of the data, so sorted data is covered evenly.
pub(super) fn draw_rows(rows: usize, size: usize, seed: u64) -> Result<Vec<usize>> {
    let (size, draws) = (size.min(rows), Draws::new(seed, 0, Purpose::BinSample));
    let start = |stretch: usize| (stretch as u128 * rows as u128 / size as u128) as usize;
    try_collect(
        (0..size).map(|stretch| start(stretch) + draws.below(stretch as u64, start(stretch + 1) - start(stretch))),
    )
}

/// The sampled values of some neighbouring columns, which share cache lines in a row-major matrix.
pub(super) fn dense_columns(dense: &dyn Dense, cols: Range<usize>, rows: &[usize]) -> Result<Vec<Vec<f64>>> {
    const ROWS_IN_CACHE: usize = 256;
    let zeros = |_| try_collect(std::iter::repeat_n(0.0, rows.len()));
    let mut columns = cols.clone().map(zeros).collect::<Result<Vec<_>>>()?;
    for (chunk, rows) in rows.chunks(ROWS_IN_CACHE).enumerate() {
        for (col, column) in cols.clone().zip(&mut columns) {
            dense.gather_column(col, rows, &mut column[chunk * ROWS_IN_CACHE..]);
        }
    }
    Ok(columns)
}

/// The stored values of every column in the sampled rows.
pub(super) fn sparse_columns(csr: &dyn Csr, cols: usize, rows: &[usize]) -> Result<Vec<Vec<f64>>> {
    let mut columns = try_collect(std::iter::repeat_n(Vec::new(), cols))?;
    let mut entries = Vec::new();
    for &row in rows {
        csr.read_row(row, &mut entries);
        entries.iter().for_each(|&(col, value)| columns[col].push(value));
    }
    Ok(columns)
}
