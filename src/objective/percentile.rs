//! `absolute_error`, `quantile` and `mape` under `leaf_fit=interpolated`, which is how LightGBM trains for them.

use super::{GradientPair, LeafFitter, Loss, Round, Units, WeightedRows};
use crate::base::buffer::try_collect;
use crate::base::error::ensure;
use crate::base::workers::Workers;
use crate::dataset::Targets;
use crate::{Curvature, Objective, Params, PositionBias, Result};

pub(super) struct Percentile {
    rows: WeightedRows,
    level: f64,
    /// The gradient of a score that is below, at and above its label.
    slopes: [f64; 3],
    /// Under `mape`, what a label's magnitude counts as at least.
    floor: Option<f64>,
    start: f64,
}

impl Percentile {
    pub fn new(targets: &Targets, level: f64, params: &Params) -> Result<Self> {
        let (objective, name) = (params.objective, params.objective.name());
        let fits = matches!(objective, Objective::AbsoluteError | Objective::Quantile | Objective::Mape);
        ensure!(fits, Parameter, "leaf_fit=interpolated has no meaning under objective={name}");
        let is_flat = params.loss.hessian.is_none_or(|hessian| hessian == Curvature::One);
        ensure!(is_flat, Parameter, "leaf_fit=interpolated goes only with hessian=one");
        let (level, slopes) = match objective {
            Objective::Quantile => (level, [-level, 1.0 - level, 1.0 - level]),
            _ => (0.5, [-1.0, 0.0, 1.0]),
        };
        let floor = (objective == Objective::Mape).then_some(params.loss.mape_floor);
        let loss = Self { rows: WeightedRows::new(targets), level, slopes, floor, start: 0.0 };
        let mut rows = try_collect(0..targets.rows())?;
        rows.retain(|&row| targets.weight(row) > 0.0);
        Ok(Self { start: f64::from(loss.percentile(&rows, |_| 0.0)? as f32), ..loss })
    }

    /// The factor on a row's loss, its weight aside.
    fn share(&self, label: f64) -> f64 {
        self.floor.map_or(1.0, |floor| label.abs().max(floor).recip())
    }

    fn slope(&self, score: f64, label: f64) -> f64 {
        self.slopes[usize::from(score >= label) + usize::from(score > label)] * self.share(label)
    }

    /// That of what the `rows`' scores fall short of their labels by.
    fn percentile(&self, rows: &[usize], score: impl Fn(usize) -> f64) -> Result<f64> {
        let targets = &self.rows.targets;
        let shortfall = |&row: &usize| targets.label(row, 0) - score(row);
        if targets.weights.is_none() && self.floor.is_none() {
            let mut values = try_collect(rows.iter().map(shortfall))?;
            targets.group().pool(&mut values);
            return Ok(between_ranks(&mut values, self.level));
        }
        let mut sorted = try_collect(rows.iter().map(|row| (shortfall(row), *row)))?;
        sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let weighted =
            |(value, row)| (value, f64::from((targets.weight(row) * self.share(targets.label(row, 0))) as f32));
        let mut sorted = try_collect(sorted.into_iter().map(weighted))?;
        targets.group().pool(&mut sorted);
        // The workers come in the order of their rows, which is kept. A stable sort could abort for want of memory.
        let mut order = try_collect(0..sorted.len())?;
        order.sort_unstable_by(|&a, &b| sorted[a].0.total_cmp(&sorted[b].0).then(a.cmp(&b)));
        Ok(between_weights(&try_collect(order.into_iter().map(|at| sorted[at]))?, self.level))
    }
}

/// Linear interpolation at the rank `level` × (n - 1).
fn between_ranks(values: &mut [f64], level: f64) -> f64 {
    let Some(last) = values.len().checked_sub(1) else { return 0.0 };
    let rank = level * last as f64;
    let (_, &mut low, above) = values.select_nth_unstable_by(rank as usize, f64::total_cmp);
    above.iter().copied().reduce(f64::min).map_or(low, |high| low + (high - low) * rank.fract())
}

/// From the first of the `sorted` values by which their weights pass the share `level`, back toward the one before.
fn between_weights(sorted: &[(f64, f64)], level: f64) -> f64 {
    let (wanted, mut before) = (level * sorted.iter().map(|&(_, weight)| weight).sum::<f64>(), 0.0);
    for (at, &(value, weight)) in sorted.iter().enumerate() {
        if at + 1 == sorted.len() || at == 0 && weight > wanted {
            return value;
        }
        if before + weight > wanted {
            let lower = sorted[at - 1].0;
            return if weight >= 1.0 { lower + (wanted - before) / weight * (value - lower) } else { lower };
        }
        before += weight;
    }
    0.0
}

impl Loss for Percentile {
    fn starting_scores(&self, _: &Workers) -> Vec<f64> {
        vec![self.start]
    }

    fn leaf_fitter(&self) -> Option<&dyn LeafFitter> {
        Some(self)
    }

    fn units(&self) -> Units {
        Units { gradient: self.rows.weight_unit, hessian: self.rows.weight_unit }
    }

    fn total(&self, round: &Round) -> Result<f64> {
        round.total(&self.rows.targets, |_, score, label| self.slope(score, label) * (score - label))
    }

    fn gradients(&self, round: &Round, out: &mut [GradientPair]) -> Result<Option<PositionBias>> {
        self.rows.derive_all(
            round,
            out,
            #[inline(always)]
            |score, label| self.slope(score, label.into()) as f32,
            #[inline(always)]
            |gradient, _| GradientPair { gradient, hessian: 1.0 },
        );
        Ok(None)
    }
}

impl LeafFitter for Percentile {
    fn best_step(&self, _: usize, scores: &[f64], rows: &[usize]) -> Result<f64> {
        self.percentile(rows, |row| scores[row])
    }
}
