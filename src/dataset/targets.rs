//! What a dataset knows about each row besides its features.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;

use super::{Queries, Share};
use crate::base::buffer::Buffer;
use crate::base::error::ensure;
use crate::base::exact_sum::ExactSum;
use crate::base::limits::MAX_OUTPUTS;
use crate::base::workers::{Workers, ranges};
use crate::collective::Group;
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

/// Like [`per_row`], for the same number of values in each row, given row by row.
pub(super) fn several_per_row<T: Pod + std::fmt::Display>(
    values: &[T],
    rows: usize,
    noun: &str,
    rule: (impl Fn(T) -> bool, &str),
) -> Result<PerRow<T>> {
    let columns = columns_of(values.len(), rows, noun)?;
    check_cells(values, columns, noun, rule)?;
    Ok(Arc::new(Buffer::copy_of(values)?))
}

/// How many of `given` values each of `rows` rows has.
fn columns_of(given: usize, rows: usize, noun: &str) -> Result<usize> {
    let columns = given / rows;
    ensure!(columns > 0 && given.is_multiple_of(rows), Argument, "{given} {noun}s were given for {rows} rows");
    ensure!(columns <= MAX_OUTPUTS, Argument, "each row was given {columns} {noun}s; the limit is {MAX_OUTPUTS}");
    Ok(columns)
}

/// Refuses the first of `values` that is not `valid`, saying the `rule`.
pub(crate) fn check_each<T: Copy + std::fmt::Display>(
    values: &[T],
    noun: &str,
    rule: (impl Fn(T) -> bool, &str),
) -> Result<()> {
    check_cells(values, 1, noun, rule)
}

/// Like [`check_each`], where each row has `columns` values.
fn check_cells<T: Copy + std::fmt::Display>(
    values: &[T],
    columns: usize,
    noun: &str,
    (valid, rule): (impl Fn(T) -> bool, &str),
) -> Result<()> {
    let Some(at) = values.iter().position(|&value| !valid(value)) else { return Ok(()) };
    let column = if columns > 1 { format!(" in column {}", at % columns) } else { String::new() };
    let problem = format!("is {}{column}; it must be {rule}", values[at]);
    Err(Error::Row { row: at / columns, noun: noun.into(), problem })
}

/// Refuses bounds that no survival time lies between.
pub(super) fn check_bounds(row: usize, lower: f32, upper: f32) -> Result<()> {
    if (0.0..=f32::MAX).contains(&lower) && upper >= lower && upper > 0.0 {
        return Ok(());
    }
    let problem = format!("is {lower} to {upper}; it must run up from a finite 0 or more, and end above 0");
    Err(Error::Row { row, noun: "interval".into(), problem })
}

/// The labels of a dataset that has them, with all else that it knows of each row.
#[derive(Clone)]
pub(crate) struct Targets {
    /// Rows by `label_columns`.
    pub labels: PerRow<f32>,
    pub label_columns: usize,
    pub weights: Option<PerRow<f32>>,
    pub base_scores: Option<PerRow<f64>>,
    pub queries: Option<Arc<Queries>>,
    pub positions: Option<PerRow<u32>>,
    pub share: Share,
}

impl Targets {
    pub fn rows(&self) -> usize {
        self.labels.len() / self.label_columns
    }

    /// The workers that have the other rows. Every total and mean here is over them all.
    pub fn group(&self) -> &Group {
        &self.share.group
    }

    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row].into())
    }

    pub fn total_weight(&self) -> f64 {
        self.group().exact([[(0..self.rows()).map(|row| self.weight(row)).collect()]])[0]
    }

    /// The label that `output` is measured against: its own, or the row's only one.
    pub fn label(&self, row: usize, output: usize) -> f64 {
        self.labels[row * self.label_columns + output.min(self.label_columns - 1)].into()
    }

    /// The bounds of a survival time: two labels, or one that is negated if it is only the lower bound.
    pub fn bounds(&self, row: usize) -> [f64; 2] {
        let (first, last) = (self.label(row, 0), self.label(row, 1));
        [first.abs(), if last <= 0.0 || last == f64::from(f32::MAX) { f64::INFINITY } else { last }]
    }

    /// The same rows, with the one label `label(row)`.
    pub fn relabelled(&self, label: impl Fn(usize) -> f32) -> Result<Self> {
        let mut labels = Buffer::zeroed(self.rows())?;
        labels.iter_mut().enumerate().for_each(|(row, value)| *value = label(row));
        Ok(Self { labels: Arc::new(labels), label_columns: 1, ..self.clone() })
    }

    /// The same rows, each weight times `factor(row)`.
    pub fn reweighted(&self, factor: impl Fn(usize) -> f64) -> Result<Self> {
        let mut weights = Buffer::<f32>::zeroed(self.rows())?;
        for (row, weight) in weights.iter_mut().enumerate().filter(|&(row, _)| self.weight(row) > 0.0) {
            *weight = ((self.weight(row) * factor(row)) as f32).clamp(f32::MIN_POSITIVE, f32::MAX);
        }
        Ok(Self { weights: Some(Arc::new(weights)), ..self.clone() })
    }

    /// The rows whose weight is above 0.
    pub fn counted_rows(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.rows()).filter(|&row| self.weight(row) > 0.0)
    }

    /// Refuses labels that are not what [`Self::bounds`] reads.
    pub fn check_survival_times(&self, user: &str) -> Result<()> {
        match self.label_columns {
            1 => Ok(()),
            2 => self.labels.chunks(2).enumerate().try_for_each(|(row, it)| check_bounds(row, it[0], it[1])),
            columns => {
                Err(Error::Data(format!("{user} takes a time or its two bounds, but each row has {columns} labels")))
            }
        }
    }

    /// The queries, which `user` can't do without.
    pub fn queries_for(&self, user: &str) -> Result<&Arc<Queries>> {
        self.queries.as_ref().ok_or_else(|| Error::Data(format!("{user} needs queries; set query ids or query sizes")))
    }

    /// Refuses a label outside 0 to 1, which `user` can't take.
    pub fn check_probabilities(&self, user: &str) -> Result<()> {
        self.check_labels(|label| (0.0..=1.0).contains(&label), "from 0 to 1", user)
    }

    /// Refuses a label that is not one of so many `classes`.
    pub fn check_classes(&self, classes: usize, user: &str) -> Result<()> {
        let is_class = |label: f32| (0.0..classes as f32).contains(&label) && label as u32 as f32 == label;
        self.check_labels(is_class, &format!("a whole number from 0 to {}", classes - 1), user)
    }

    /// Refuses a label that the Tweedie distribution of this `power` never gives.
    pub fn check_tweedie_labels(&self, power: f64, user: &str) -> Result<()> {
        match power < 2.0 {
            true => self.check_labels(|label| label >= 0.0, "0 or more", user),
            false => self.check_labels(|label| label > 0.0, "above 0", user),
        }
    }

    /// Refuses a label of 0, unless there is a `floor` to divide by in its place.
    pub fn check_divisors(&self, floor: f64, user: &str) -> Result<()> {
        let rule = format!("other than 0, with mape_floor={floor},");
        self.check_labels(|label| label != 0.0 || floor as f32 > 0.0, &rule, user)
    }

    /// Refuses a label that is not `valid`, saying the `rule` that `user` has.
    pub fn check_labels(&self, valid: impl Fn(f32) -> bool, rule: &str, user: &str) -> Result<()> {
        check_cells(&self.labels, self.label_columns, "label", (valid, &format!("{rule} for {user}")))
    }

    /// Refuses several labels a row, which `user` can't take.
    pub fn check_one_column(&self, user: &str) -> Result<()> {
        let columns = self.label_columns;
        ensure!(columns == 1, Data, "{user} takes one label a row, but each row has {columns}");
        Ok(())
    }

    /// The weighted mean of `term(row, its first label)`, the same for any order of the rows.
    pub fn weighted_mean(&self, workers: &Workers, term: impl Fn(usize, f64) -> f64 + Sync) -> f64 {
        let labels: &[f32] = &self.labels;
        let sum = |rows: Range<usize>| {
            let (mut terms, mut weights) = (ExactSum::default(), ExactSum::default());
            for (row, weight) in rows.map(|row| (row, self.weight(row))).filter(|&(_, weight)| weight > 0.0) {
                terms.add(weight * term(row, labels[row * self.label_columns].into()));
                weights.add(weight);
            }
            [terms, weights]
        };
        self.group().ratio(workers.map(ranges(self.rows(), 1 << 14), sum)).unwrap_or(0.0)
    }
}
