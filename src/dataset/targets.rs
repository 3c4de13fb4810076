//! What a dataset knows about each row besides its features.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;

use super::Queries;
use crate::base::buffer::Buffer;
use crate::base::error::ensure;
use crate::base::exact_sum::ExactSum;
use crate::base::workers::{Workers, ranges};
use crate::{Error, Result};

/// One value a row, shared by the dataset and the boosters made from it.
pub(crate) type PerRow<T> = Arc<Buffer<T>>;

/// Copies one value for each of `rows` rows, refusing the first that is not `valid`.
pub(super) fn per_row<T: Pod + std::fmt::Display>(
    values: &[T],
    rows: usize,
    noun: &str,
    (valid, rule): (impl Fn(T) -> bool, &str),
) -> Result<PerRow<T>> {
    ensure!(values.len() == rows, Argument, "{} {noun}s were given for {rows} rows", values.len());
    check_each(values, noun, (valid, rule))?;
    Ok(Arc::new(Buffer::copy_of(values)?))
}

/// Refuses the first of `values` that is not `valid`, saying the `rule`.
pub(crate) fn check_each<T: Copy + std::fmt::Display>(
    values: &[T],
    noun: &str,
    (valid, rule): (impl Fn(T) -> bool, &str),
) -> Result<()> {
    match values.iter().position(|&value| !valid(value)) {
        Some(row) => {
            Err(Error::Row { row, noun: noun.into(), problem: format!("is {}; it must be {rule}", values[row]) })
        }
        None => Ok(()),
    }
}

/// The labels of a dataset that has them, with all else that it knows of each row.
#[derive(Clone)]
pub(crate) struct Targets {
    pub labels: PerRow<f32>,
    pub weights: Option<PerRow<f32>>,
    pub base_scores: Option<PerRow<f64>>,
    pub queries: Option<Arc<Queries>>,
    pub positions: Option<PerRow<u32>>,
}

impl Targets {
    pub fn rows(&self) -> usize {
        self.labels.len()
    }

    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row].into())
    }

    /// The queries, which `user` can't do without.
    pub fn queries_for(&self, user: &str) -> Result<&Arc<Queries>> {
        self.queries.as_ref().ok_or_else(|| Error::Data(format!("{user} needs queries; set query ids or group sizes")))
    }

    /// Refuses a label outside 0 to 1, which `user` can't take.
    pub fn check_probabilities(&self, user: &str) -> Result<()> {
        check_each(&self.labels, "label", (|label| (0.0..=1.0).contains(&label), &format!("from 0 to 1 for {user}")))
    }

    /// The weighted mean of `term(row, label)`, the same for any order of the rows.
    pub fn weighted_mean(&self, workers: &Workers, term: impl Fn(usize, f64) -> f64 + Sync) -> f64 {
        let labels: &[f32] = &self.labels;
        let sum = |rows: Range<usize>| {
            let (mut terms, mut weights) = (ExactSum::default(), ExactSum::default());
            for (row, weight) in rows.map(|row| (row, self.weight(row))).filter(|&(_, weight)| weight > 0.0) {
                terms.add(weight * term(row, labels[row].into()));
                weights.add(weight);
            }
            (terms, weights)
        };
        ExactSum::ratio_of_parts(workers.map(ranges(self.rows(), 1 << 14), sum)).unwrap_or(0.0)
    }
}
