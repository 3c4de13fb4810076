//! Validation sets, their metrics, and early stopping on them.

use crate::base::buffer::Buffer;
use crate::base::error::ensure;
use crate::base::workers::Workers;
use crate::dataset::Targets;
use crate::learn::{GrownTree, PagedRows};
use crate::metric::Meter;
use crate::{Link, Metric, Params, Result};

/// One metric on one validation set.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Evaluation {
    /// The number of the set.
    pub set: usize,
    /// What was measured.
    pub metric: Metric,
    /// The result.
    pub value: f64,
}

struct Set {
    rows: PagedRows,
    meters: Vec<Meter>,
    scores: Buffer<f64>,
}

pub(super) struct Validation {
    metrics: Vec<Metric>,
    patience: usize,
    sets: Vec<Set>,
    latest: Vec<Evaluation>,
    /// The earliest round with the best first evaluation, and that value, signed so that lower is better.
    best: Option<(usize, f64)>,
}

impl Validation {
    pub fn new(params: &Params) -> Self {
        let metrics = if params.metrics.is_empty() {
            vec![Metric::default_for(params.objective)]
        } else {
            params.metrics.clone()
        };
        Self { metrics, patience: params.early_stopping, sets: Vec::new(), latest: Vec::new(), best: None }
    }

    pub fn add(&mut self, rows: PagedRows, targets: &Targets, scores: Buffer<f64>, params: &Params) -> Result<()> {
        let meters = self.metrics.iter().map(|&metric| Meter::new(metric, targets, params)).collect::<Result<_>>()?;
        self.sets.push(Set { rows, meters, scores });
        Ok(())
    }

    pub fn check_ready(&self) -> Result<()> {
        let patience = self.patience;
        ensure!(patience == 0 || !self.sets.is_empty(), Parameter, "early_stopping={patience} needs a validation set");
        Ok(())
    }

    pub fn add_tree(&mut self, workers: &Workers, tree: &GrownTree) {
        self.sets.iter_mut().for_each(|set| set.rows.add_tree(workers, tree, &mut set.scores));
    }

    pub fn measure(&mut self, workers: &Workers, link: Link, round: usize) {
        let mut evaluations = Vec::new();
        for (set, Set { meters, scores, .. }) in self.sets.iter_mut().enumerate() {
            for meter in meters {
                let value = meter.measure(scores, |raw| link.apply(raw), workers);
                evaluations.push(Evaluation { set, metric: meter.metric, value });
            }
        }
        if let Some(first) = evaluations.first() {
            let loss = if first.metric.higher_is_better() { -first.value } else { first.value };
            if self.best.is_none_or(|(_, best)| loss < best) {
                self.best = Some((round, loss));
            }
        }
        self.latest = evaluations;
    }

    pub fn latest(&self) -> &[Evaluation] {
        &self.latest
    }

    pub fn best_round(&self) -> Option<usize> {
        self.best.map(|(round, _)| round)
    }

    pub fn is_out_of_patience(&self, rounds: usize) -> bool {
        self.patience > 0 && self.best_round().is_some_and(|best| rounds - best >= self.patience)
    }
}
