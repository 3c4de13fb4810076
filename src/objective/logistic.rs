//! The cross-entropy between a label and the sigmoid of the score.

use super::settings::{check_class_weights, class_weights};
use super::{GradientPair, Loss, Recipe, Round, RowFormula, Units, WeightedRows, step_reaching};
use crate::base::workers::Workers;
use crate::dataset::Targets;
use crate::simd::math::{exp, greater};
use crate::{Link, Params, PositionBias, Result};

/// Keeps the start, and every step, finite on data that is certain.
pub(crate) const LEAST_PROBABILITY: f64 = 1e-15;

pub(super) struct Logistic {
    rows: WeightedRows,
    slope: f64,
    /// Of the labels 0 and 1.
    class_weights: [f64; 2],
    max_step: f64,
    hessian_spread: u32,
}

impl Logistic {
    pub fn new(rows: WeightedRows, params: &Params) -> Result<Self> {
        let shares = || {
            let mean = rows.targets.weighted_mean(&Workers::new(1)?, |_, label| label);
            Ok(vec![1.0 - mean, mean])
        };
        let class_weights = class_weights(params, 2, shares)?.map_or([1.0; 2], |weights| [weights[0], weights[1]]);
        Ok(Self::weighted(rows, class_weights, params))
    }

    fn weighted(rows: WeightedRows, class_weights: [f64; 2], params: &Params) -> Self {
        let (slope, [negative, positive]) = (params.loss.sigmoid_slope, class_weights);
        let hessian_spread =
            if negative == positive { 0 } else { rows.spread_with(|label| negative + label * (positive - negative)) };
        Self { rows, slope, class_weights, max_step: step_reaching(4.0, params) / slope, hessian_spread }
    }

    /// The loss of one of several `classes` against the rest.
    pub fn of_class(targets: &Targets, class: usize, classes: usize, params: &Params) -> Result<Self> {
        let rows = WeightedRows::new(&targets.relabelled(|row| f32::from(targets.labels[row] == class as f32))?);
        let (slope, given) = (params.loss.sigmoid_slope, &params.loss.class_weights);
        let max_step = step_reaching(2.0, params) / slope;
        if given.is_empty() {
            return Ok(Self { max_step, ..Self::new(rows, params)? });
        }
        check_class_weights(params, classes)?;
        Ok(Self { max_step, ..Self::weighted(rows, [1.0, given[class]], params) })
    }
}

impl Loss for Logistic {
    fn link(&self) -> Link {
        if self.slope == 1.0 { Link::Sigmoid } else { Link::ScaledSigmoid(self.slope) }
    }

    fn starting_scores(&self, workers: &Workers) -> Vec<f64> {
        let mean = self.rows.targets.weighted_mean(workers, |_, label| label);
        let [negative, positive] = self.class_weights;
        let odds = (positive * mean).max(LEAST_PROBABILITY) / (negative * (1.0 - mean)).max(LEAST_PROBABILITY);
        vec![libm::log(odds) / self.slope]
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
        let class_weights = self.class_weights.map(|weight| weight as f32);
        Some(Recipe::Rows(&self.rows, RowFormula::Logistic { slope: self.slope, class_weights }))
    }

    fn total(&self, round: &Round) -> Result<f64> {
        let ([negative, positive], surprise) =
            (self.class_weights, |score: f64| Link::Softplus.apply_to_one(self.slope * score));
        round.total(&self.rows.targets, |_, score, label| {
            negative * (1.0 - label) * surprise(score) + positive * label * surprise(-score)
        })
    }

    fn gradients(&self, round: &Round, out: &mut [GradientPair]) -> Result<Option<PositionBias>> {
        let (slope, class_weights) = (self.slope, self.class_weights.map(|weight| weight as f32));
        if slope != 1.0 || class_weights != [1.0; 2] {
            self.rows.derive_all(
                round,
                out,
                #[inline(always)]
                move |score, _| (slope * score) as f32,
                #[inline(always)]
                move |score, label| derive_weighted(score, label, slope as f32, class_weights),
            );
            return Ok(None);
        }
        self.rows.derive_all(
            round,
            out,
            #[inline(always)]
            |score, _| score as f32,
            derive,
        );
        Ok(None)
    }
}

#[inline(always)]
fn derive(score: f32, label: f32) -> GradientPair {
    // Working from the less likely class keeps small gradients accurate on both sides.
    let odds = exp(-score.abs());
    let likely = 1.0 / (1.0 + odds);
    let unlikely = odds * likely;
    GradientPair {
        gradient: if score < 0.0 { unlikely - label } else { (1.0 - label) - unlikely },
        hessian: greater(likely * unlikely, LEAST_PROBABILITY as f32),
    }
}

/// A label between 0 and 1 is partly of each class.
#[inline(always)]
fn derive_weighted(score: f32, label: f32, slope: f32, [negative, positive]: [f32; 2]) -> GradientPair {
    let (negative, positive) = (slope * negative * (1.0 - label), slope * positive * label);
    let (if_negative, if_positive) = (derive(score, 0.0), derive(score, 1.0));
    GradientPair {
        gradient: negative * if_negative.gradient + positive * if_positive.gradient,
        hessian: slope * (negative + positive) * if_negative.hessian,
    }
}
