//! The sample of rows that decides the bins.

use std::ops::Range;

use crate::Result;
use crate::base::buffer::{try_collect, try_push};
use crate::base::exact_sum::ExactSum;
use crate::base::random::{Draws, Purpose};
use crate::collective::Group;
use crate::matrix::{Csr, Dense};

/// One row from each of `size` equal stretches of the data, so sorted data is covered evenly.
pub fn draw_rows(rows: usize, size: usize, seed: u64) -> Result<Vec<usize>> {
    let (size, draws) = (size.min(rows), Draws::new(seed, 0, Purpose::BinSample));
    let start = |stretch: usize| (stretch as u128 * rows as u128 / size as u128) as usize;
    try_collect(
        (0..size).map(|stretch| start(stretch) + draws.below(stretch as u64, start(stretch + 1) - start(stretch))),
    )
}

/// Up to about `size` rows in order, each as often as its share of the `weights` calls for. Of few rows, each that has
/// any weight is among them, so that no value is lost.
///
/// In a `group`, they are this worker's part of those that all the workers' weights give.
pub fn rows_by_weight(weights: &[f32], size: usize, group: &Group) -> Result<Vec<usize>> {
    /// So many copies of a row of mean weight keep those light ones from counting for much.
    const COPIES: usize = 16;
    let wanted = COPIES * group.count(weights.iter().filter(|&&weight| weight > 0.0).count());
    let [total] = group.exact([[ExactSum::from_iter(weights.iter().map(|&weight| f64::from(weight)))]]);
    let per_weight = size.min(wanted) as f64 / total;
    let (mut rows, mut due) = (Vec::new(), 0.5);
    for turn in 0..group.size() {
        let own = if turn == group.rank() { weights } else { &[] };
        for (row, &weight) in own.iter().enumerate().filter(|&(_, &weight)| weight > 0.0) {
            due += f64::from(weight) * per_weight;
            let times = due as usize;
            due -= times as f64;
            (0..times.max(usize::from(wanted <= size))).try_for_each(|_| try_push(&mut rows, row))?;
        }
        due = group.gather(&due)?[turn];
    }
    Ok(rows)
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
