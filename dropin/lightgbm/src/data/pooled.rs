//! Bins from a sample that is spread over several machines.

use ferroboost::internals::lightgbm::{BinRules, fit};
use ferroboost::internals::{Workers, ranges, try_push};
use ferroboost::{BinMapper, Matrix, Result};
use ferroboost_dropin::Crew;

/// The machines exchange about this many values at a time.
const EXCHANGED_VALUES: usize = 1 << 20;

/// Each column's values that are not zero in the `sampled` rows, which ascend. The `blocks` follow each other from the
/// row `first` on.
pub fn sampled_columns(blocks: &[Matrix], mut first: usize, sampled: &[usize]) -> Result<Vec<Vec<f64>>> {
    let mut columns = vec![Vec::new(); blocks[0].cols()];
    for block in blocks {
        let [start, end] = [first, first + block.rows()].map(|bound| sampled.partition_point(|&row| row < bound));
        block.for_each_row(sampled[start..end].iter().map(|row| row - first), |_, entries| {
            entries
                .iter()
                .filter(|entry| entry.1 != 0.0)
                .try_for_each(|&(col, value)| try_push(&mut columns[col], value))
        })?;
        first += block.rows();
    }
    Ok(columns)
}

/// Fits each of the `columns` to all the machines' values of it, which come from `sample_rows` rows in all.
pub fn fit_together<'a>(
    columns: &[&[f64]],
    sample_rows: usize,
    rules: impl Fn(usize) -> BinRules<'a> + Sync,
    crew: &Crew,
    threads: usize,
) -> Result<Vec<BinMapper>> {
    let (cols, size, mut own) = (columns.len(), crew.size(), Vec::new());
    crew.check_same("columns", vec![format!("{cols} columns"), format!("a sample of {sample_rows} rows")])?;
    let values = crew.count(columns.iter().map(|column| column.len()).sum())?;
    let workers = Workers::new(Workers::resolve(threads, cols.div_ceil(size)))?;
    for run in ranges(cols, (EXCHANGED_VALUES / (values / cols.max(1) + 1)).max(size.min(8))) {
        let shares = crew.gather(&Vec::from_iter(columns[run.clone()].iter().map(|column| column.to_vec())))?;
        let pooled = |col: usize| shares.iter().flat_map(|share| &share[col - run.start]).copied().collect();
        let turns = Vec::from_iter(run.clone().filter(|col| col % size == crew.rank()));
        for mapper in workers.map(turns, |col| fit(pooled(col), sample_rows, rules(col))) {
            own.push(mapper?);
        }
    }
    let mut fitted = Vec::from_iter(crew.gather(&own)?.into_iter().map(Vec::into_iter));
    Ok((0..cols).filter_map(|col| fitted[col % size].next()).collect())
}
