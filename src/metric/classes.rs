//! Metrics that compare a row's outputs, or sort the rows by one.

use super::curve::{Curve, SortKey};
use super::sheet::Sheet;
use crate::Result;
use crate::base::buffer::try_collect;
use crate::dataset::Targets;

pub(super) fn rows_by_class(targets: &Targets) -> Result<Vec<usize>> {
    let mut rows = try_collect(0..targets.rows())?;
    rows.sort_unstable_by_key(|&row| targets.labels[row] as usize);
    Ok(rows)
}

impl Sheet<'_> {
    /// The share of rows whose class is not the first with the highest prediction.
    pub fn class_error(&self) -> f64 {
        self.mean_of_rows(|row, class| {
            let (earlier, rest) = self.row(row).split_at(class as usize);
            f64::from(earlier.iter().any(|&other| other >= rest[0]) || rest.iter().any(|&other| other > rest[0]))
        })
    }

    /// The share of rows whose class is not among the `top`, where a tie counts against it.
    pub fn top_error(&self, top: usize) -> f64 {
        self.mean_of_rows(|row, class| {
            let values = self.row(row);
            f64::from(values.iter().filter(|&&other| other >= values[class as usize]).count() > top)
        })
    }

    /// The mean of `measure` over the outputs. A class is set against the rest, and counts by its weight.
    pub fn mean_of_curves(&self, keys: &mut Vec<SortKey>, measure: impl Fn(Curve) -> f64) -> f64 {
        let (targets, has_classes) = (self.targets, self.has_classes());
        let weighed = |output: usize| {
            let label = |row| match has_classes {
                true => f64::from(targets.label(row, 0) == output as f64),
                false => targets.label(row, output),
            };
            let share = if has_classes { self.mean_of_rows(|row, _| label(row)) } else { 1.0 / self.outputs as f64 };
            let rows = (0..targets.rows()).map(|row| [self.row(row)[output], label(row), targets.weight(row)]);
            if share > 0.0 { share * measure(Curve::new(rows, keys, self.workers, targets.group())) } else { 0.0 }
        };
        (0..self.outputs).map(weighed).sum()
    }

    /// For each pair of classes that occur, how well the difference of their expected `costs` tells their rows apart.
    pub fn auc_mu(&self, rows_by_class: &[usize], costs: &[f64], keys: &mut Vec<SortKey>) -> f64 {
        let class_of = |row: usize| self.targets.labels[row] as usize;
        let rows_of = |class: usize| {
            let before = |class| rows_by_class.partition_point(|&row| class_of(row) < class);
            &rows_by_class[before(class)..before(class + 1)]
        };
        let group = self.targets.group();
        let classes = Vec::from_iter((0..self.outputs).filter(|&class| group.any(!rows_of(class).is_empty())));
        let (mut sum, mut pairs) = (0.0, 0);
        for (at, &a) in classes.iter().enumerate() {
            for &b in &classes[at + 1..] {
                let entry = |&row: &usize| {
                    [preference(self.row(row), a, b, costs), f64::from(class_of(row) == a), self.targets.weight(row)]
                };
                let rows = rows_of(a).iter().chain(rows_of(b)).map(entry);
                if let Some(area) = Curve::new(rows, keys, self.workers, group).roc_area() {
                    (sum, pairs) = (sum + area, pairs + 1usize);
                }
            }
        }
        if pairs > 0 { sum / pairs as f64 } else { 0.5 }
    }
}

/// How much less choosing the class `a` is expected to cost than choosing `b`.
fn preference(predictions: &[f64], a: usize, b: usize, costs: &[f64]) -> f64 {
    if costs.is_empty() {
        return predictions[a] - predictions[b];
    }
    let [of_a, of_b] = [a, b].map(|class| &costs[class * predictions.len()..]);
    predictions.iter().zip(of_a).zip(of_b).map(|((prediction, of_a), of_b)| prediction * (of_b - of_a)).sum()
}
