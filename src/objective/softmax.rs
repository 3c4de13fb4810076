//! The cross-entropy between a class and the softmax of a score for each class.

use super::logistic::LEAST_PROBABILITY;
use super::settings::class_weights;
use super::{GradientPair, Loss, Recipe, Round, RowFormula, Units, WeightedRows, step_reaching};
use crate::base::buffer::try_collect;
use crate::base::error::ensure;
use crate::base::exact_sum::ExactSum;
use crate::base::limits::MAX_OUTPUTS;
use crate::base::workers::{Workers, ranges};
use crate::dataset::Targets;
use crate::simd::math::{exp, greater};
use crate::simd::prefetch;
use crate::{Link, Params, PositionBias, Result};

/// Few enough that their scores and pairs, for dozens of classes, stay in cache between the passes.
const PART_ROWS: usize = 256;
/// The scores in one thread's task.
const RUN_SCORES: usize = 1 << 15;

pub(super) struct Softmax {
    rows: WeightedRows,
    /// Each class's share of the weight.
    shares: Vec<f64>,
    hessian_factor: f32,
    max_step: f64,
    hessian_spread: u32,
}

impl Softmax {
    pub fn new(targets: &Targets, params: &Params) -> Result<Self> {
        let classes = count_classes(targets, params)?;
        let rows = WeightedRows::new(&with_class_weights(targets, classes, params)?);
        let hessian_factor = params.loss.hessian_factor.unwrap_or(classes as f64 / (classes - 1) as f64) as f32;
        let shares = class_shares(&rows.targets, classes)?;
        Ok(Self {
            hessian_spread: rows.spread_with(|_| 1.0),
            rows,
            shares,
            hessian_factor,
            max_step: step_reaching(2.0, params),
        })
    }

    /// Fills `len` pairs of each class, from `at` in `out` and from the row `first`.
    #[inline(always)]
    fn derive_part(&self, scores: &[f64], first: usize, out: &mut [&mut [GradientPair]], at: usize, len: usize) {
        let of_each_class = scores.chunks_exact(self.rows.targets.rows());
        let mut highest = [f64::MIN; PART_ROWS];
        for scores in of_each_class.clone() {
            highest.iter_mut().zip(&scores[first..][..len]).for_each(|(high, &score)| *high = greater(score, *high));
        }
        let (mut narrowed, mut totals) = ([0.0; PART_ROWS], [0.0; PART_ROWS]);
        for (scores, out) in of_each_class.zip(out.iter_mut()) {
            for ((value, &score), &high) in narrowed.iter_mut().zip(&scores[first..][..len]).zip(&highest) {
                *value = (score - high) as f32;
            }
            // There are too many streams, and each too short, for the processor to foresee.
            scores[first + len..].iter().take(PART_ROWS).step_by(8).for_each(|score| prefetch(score));
            out[at + len..].iter().take(PART_ROWS).step_by(8).for_each(|pair| prefetch(pair));
            // The pairs' own memory holds the exponentials until their totals are known.
            let kept: &mut [f32] = &mut bytemuck::cast_slice_mut(&mut out[at..][..len])[..len];
            for ((kept, &value), total) in kept.iter_mut().zip(&narrowed).zip(&mut totals) {
                *kept = exp(value);
                *total += *kept;
            }
        }
        totals[..len].iter_mut().for_each(|total| *total = 1.0 / *total);
        let (labels, factor) = (&self.rows.targets.labels[first..][..len], self.hessian_factor);
        for (class, out) in out.iter_mut().enumerate() {
            let (class, out) = (class as f32, &mut out[at..][..len]);
            for ((chance, &kept), &scale) in
                narrowed.iter_mut().zip(bytemuck::cast_slice::<_, f32>(out)).zip(&totals[..len])
            {
                // The floor also keeps the product from being subnormal, which is slow.
                *chance = greater(kept, LEAST_PROBABILITY as f32) * scale;
            }
            for ((pair, &chance), &label) in out.iter_mut().zip(&narrowed).zip(labels) {
                *pair = GradientPair {
                    gradient: chance - if label == class { 1.0 } else { 0.0 },
                    hessian: factor * greater(chance * (1.0 - chance), LEAST_PROBABILITY as f32),
                };
            }
            self.rows.weigh(first, out);
        }
    }
}

impl Loss for Softmax {
    fn outputs(&self) -> usize {
        self.shares.len()
    }

    fn link(&self) -> Link {
        Link::Softmax
    }

    fn starting_scores(&self, _: &Workers) -> Vec<f64> {
        self.shares.iter().map(|share| libm::log(share.max(LEAST_PROBABILITY))).collect()
    }

    fn max_step(&self) -> f64 {
        self.max_step
    }

    fn hessian_spread(&self, _: usize) -> u32 {
        self.hessian_spread
    }

    fn units(&self) -> Units {
        Units { gradient: self.rows.weight_unit, hessian: self.rows.weight_unit }
    }

    fn recipe(&self) -> Option<Recipe<'_>> {
        Some(Recipe::Rows(&self.rows, RowFormula::Softmax { hessian_factor: self.hessian_factor }))
    }

    fn total(&self, round: &Round) -> Result<f64> {
        let rows = self.rows.targets.rows();
        round.total(&self.rows.targets, |row, _, class| {
            let scores = round.scores[row..].iter().step_by(rows);
            let highest = scores.clone().copied().fold(f64::MIN, f64::max);
            let shares: f64 = scores.map(|score| libm::exp(score - highest)).sum();
            libm::log(shares) + (highest - round.scores[class as usize * rows + row])
        })
    }

    fn gradients(&self, round: &Round, out: &mut [GradientPair]) -> Result<Option<PositionBias>> {
        let (rows, run_rows) =
            (self.rows.targets.rows(), RUN_SCORES.div_ceil(self.outputs()).next_multiple_of(PART_ROWS));
        let mut by_class = try_collect(out.chunks_mut(rows).map(|pairs| pairs.chunks_mut(run_rows)))?;
        let next_run = |run| Ok((run, try_collect(by_class.iter_mut().map(|runs| runs.next().unwrap_or_default()))?));
        let runs = ranges(rows, run_rows).map(next_run).collect::<Result<Vec<_>>>()?;
        round.workers.map(runs, |(run, mut out)| {
            round.isa.run(
                #[inline(always)]
                || {
                    for part in ranges(run.len(), PART_ROWS) {
                        self.derive_part(round.scores, run.start + part.start, &mut out, part.start, part.len());
                    }
                },
            );
        });
        Ok(None)
    }
}

/// The `classes` that are given, or else that the labels have, once every label is known to be one of them.
pub(super) fn count_classes(targets: &Targets, params: &Params) -> Result<usize> {
    let user = format!("objective={}", params.objective.name());
    let highest = || targets.group().greatest(targets.labels.iter().copied().fold(1.0, f32::max).into()) as usize;
    let classes = params.loss.classes.unwrap_or_else(|| highest().saturating_add(1).min(MAX_OUTPUTS));
    ensure!(classes > 1, Parameter, "{user} needs two classes or more, not classes={classes}");
    targets.check_classes(classes, &user).map(|()| classes)
}

/// The same rows, weighed by their classes if the settings ask for that.
pub(super) fn with_class_weights(targets: &Targets, classes: usize, params: &Params) -> Result<Targets> {
    match class_weights(params, classes, || class_shares(targets, classes))? {
        Some(weights) => targets.reweighted(|row| weights[targets.labels[row] as usize]),
        None => Ok(targets.clone()),
    }
}

/// Each class's share of the weight.
fn class_shares(targets: &Targets, classes: usize) -> Result<Vec<f64>> {
    let mut sums = try_collect((0..classes).map(|_| ExactSum::default()))?;
    targets.labels.iter().enumerate().for_each(|(row, &class)| sums[class as usize].add(targets.weight(row)));
    let weights = Vec::from_iter(targets.group().exact_list(sums).iter().map(ExactSum::value));
    let total: f64 = weights.iter().sum();
    Ok(weights.into_iter().map(|weight| weight / total).collect())
}
