//! Labels, weights, initial scores, groups and positions. The engine checks them only when a booster takes them.

use std::collections::HashMap;
use std::hash::Hash;

use ferroboost::internals::{ensure, try_collect, try_with_capacity, try_zeroed};
use ferroboost::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    Label,
    Weight,
    InitScore,
    Group,
    Position,
}

impl Field {
    pub fn named(name: &str) -> Result<Self> {
        Ok(match name.trim() {
            "label" | "target" => Self::Label,
            "weight" | "weights" => Self::Weight,
            "init_score" => Self::InitScore,
            "group" | "query" => Self::Group,
            "position" => Self::Position,
            _ => return Err(Error::Argument(format!("Field not found: {name}"))),
        })
    }
}

/// Each is empty unless it is set, but for the labels.
#[derive(Default)]
pub struct Fields {
    pub labels: Vec<f32>,
    pub weights: Vec<f32>,
    /// Classes by rows.
    pub init_scores: Vec<f64>,
    /// Each group's first row, and then the number of rows.
    pub boundaries: Vec<i32>,
    /// Numbered from 0 as they first appear.
    pub positions: Vec<i32>,
    /// Counts the changes to what boosters read, so that they know when to read it again.
    pub version: u64,
}

/// What comes with a block of pushed rows. Each but the labels may be empty.
#[derive(Clone, Copy)]
pub struct Metadata<'a> {
    pub labels: &'a [f32],
    pub weights: &'a [f32],
    /// Classes by the block's rows.
    pub init_scores: &'a [f64],
    pub query_ids: &'a [i32],
}

pub(super) fn clean(value: f32) -> f32 {
    if value.is_nan() { 0.0 } else { value.clamp(-1e38, 1e38) }
}

pub(super) fn clean_score(score: f64) -> f64 {
    if score.is_nan() { 0.0 } else { score.clamp(-1e300, 1e300) }
}

/// Keeps the memory if it can, as callers may hold pointers into it.
fn refill<T>(field: &mut Vec<T>, values: impl ExactSizeIterator<Item = T>) -> Result<()> {
    if field.len() != values.len() {
        *field = try_with_capacity(values.len())?;
    }
    field.clear();
    field.extend(values);
    Ok(())
}

impl Fields {
    pub fn new(rows: usize) -> Result<Self> {
        ensure!(i32::try_from(rows).is_ok(), Data, "the data has {rows} rows; LightGBM's API counts to {}", i32::MAX);
        Ok(Self { labels: try_zeroed(rows)?, ..Self::default() })
    }

    pub fn set_labels(&mut self, labels: &[f32]) -> Result<()> {
        let (given, rows) = (labels.len(), self.labels.len());
        ensure!(given == rows, Data, "Length of labels differs from the length of #data: {given} for {rows} rows");
        self.version += 1;
        refill(&mut self.labels, labels.iter().copied().map(clean))
    }

    pub fn set_weights(&mut self, weights: &[f32]) -> Result<()> {
        let (given, rows) = (weights.len(), self.labels.len());
        let fits = given == 0 || given == rows;
        ensure!(fits, Data, "Length of weights differs from the length of #data: {given} for {rows} rows");
        self.version += 1;
        refill(&mut self.weights, weights.iter().copied().map(clean))
    }

    pub fn set_init_scores(&mut self, scores: &[f64]) -> Result<()> {
        let (given, rows) = (scores.len(), self.labels.len());
        ensure!(given % rows == 0, Data, "Initial score size doesn't match data size: {given} for {rows} rows");
        refill(&mut self.init_scores, scores.iter().copied().map(clean_score))
    }

    pub fn set_groups(&mut self, sizes: &[i32]) -> Result<()> {
        let (total, rows) = (sizes.iter().map(|&size| i64::from(size)).sum::<i64>(), self.labels.len());
        ensure!(sizes.iter().all(|&size| size >= 0), Data, "a group's size is negative");
        let fits = sizes.is_empty() || total == rows as i64;
        ensure!(fits, Data, "Sum of query counts ({total}) differs from the length of #data ({rows})");
        let mut boundaries = try_zeroed(sizes.len() + usize::from(!sizes.is_empty()))?;
        sizes.iter().enumerate().for_each(|(group, size)| boundaries[group + 1] = boundaries[group] + size);
        (self.boundaries, self.version) = (boundaries, self.version + 1);
        Ok(())
    }

    /// Each run of equal `ids` is a group.
    pub(super) fn set_query_ids<T: PartialEq>(&mut self, ids: &[T]) -> Result<()> {
        self.set_groups(&Vec::from_iter(ids.chunk_by(|a, b| a == b).map(|run| run.len() as i32)))
    }

    pub fn set_positions<T: Hash + Eq>(&mut self, ids: &[T]) -> Result<()> {
        let (given, rows, mut numbers) = (ids.len(), self.labels.len(), HashMap::new());
        ensure!(given == 0 || given == rows, Data, "Positions size ({given}) doesn't match data size ({rows})");
        let number = |id| {
            let next = numbers.len() as i32;
            *numbers.entry(id).or_insert(next)
        };
        self.version += 1;
        refill(&mut self.positions, ids.iter().map(number))
    }

    /// Whether every weight is 0. LightGBM then finds no split, and measures NaN.
    pub fn is_weightless(&self) -> bool {
        !self.weights.is_empty() && self.weights.iter().all(|&weight| weight == 0.0)
    }

    /// Groups and positions are lost.
    pub(super) fn subset(&self, rows: &[usize]) -> Result<Self> {
        fn pick<T: Copy>(field: &[T], of: usize, rows: &[usize]) -> Result<Vec<T>> {
            try_collect(
                (0..field.len() / of * rows.len()).map(|at| field[at / rows.len() * of + rows[at % rows.len()]]),
            )
        }
        let of = self.labels.len();
        Ok(Self {
            labels: pick(&self.labels, of, rows)?,
            weights: pick(&self.weights, of, rows)?,
            init_scores: pick(&self.init_scores, of, rows)?,
            ..Self::default()
        })
    }
}
