//! The Tweedie deviances of a mean whose logarithm is the score, from Poisson's at power 1 to the gamma's at 2.

use super::rows::unit_of;
use super::{GradientPair, LogLinkTerms, Loss, Recipe, Round, RowFormula, Units, WeightedRows, step_reaching};
use crate::base::workers::Workers;
use crate::simd::math::{exp, greater, lesser, power_of_two_above};
use crate::{Link, Params, PositionBias, Result};

/// The mean that labels which are all 0 start from.
const LEAST_MEAN: f64 = 1e-15;
/// Keeps a mean, in the labels' unit, and its reciprocal within an `f32`.
pub(crate) const WIDEST_EXPONENT: f32 = 75.0;
pub(crate) const GREATEST_RATIO: f32 = 1e32;

pub(super) struct LogLink {
    rows: WeightedRows,
    power: f64,
    label_unit: f64,
    hessian_factor: f32,
    max_step: f64,
    hessian_spread: u32,
}

impl LogLink {
    pub fn new(rows: WeightedRows, power: f64, params: &Params) -> Self {
        let positive = rows.targets.counted_rows().map(|row| rows.targets.label(row, 0)).filter(|&label| label > 0.0);
        let range = rows.targets.group().range(positive);
        // To the gamma only ratios matter, so its least labels count as much as its greatest.
        let middle =
            range.map_or(1.0, |[low, high]| if power == 2.0 { (low * high).sqrt().max(high / 1e30) } else { high });
        // Once a row is fitted, its mean is about its label. Within an octave is near enough.
        let hessian = |label: f64| {
            if label > 0.0 { libm::scalbn(1.0, (libm::ilogb(label) as f64 * (2.0 - power)) as i32) } else { 0.0 }
        };
        Self {
            hessian_spread: rows.spread_with(hessian),
            rows,
            power,
            label_unit: unit_of(middle),
            hessian_factor: params.loss.hessian_factor.unwrap_or(1.0) as f32,
            max_step: step_reaching(1.0, params),
        }
    }

    /// What the derivatives are multiplied by when the mean and the labels are taken out of their unit.
    fn scale(&self) -> f64 {
        libm::pow(self.label_unit, 2.0 - self.power)
    }

    fn terms(&self) -> LogLinkTerms {
        LogLinkTerms {
            shift: libm::log(self.label_unit),
            per_unit: self.label_unit.recip() as f32,
            hessian_factor: (self.power == 1.0).then_some(self.hessian_factor),
            rest: (self.scale() / power_of_two_above(self.scale())) as f32,
            up: (2.0 - self.power) as f32,
            down: (self.power - 1.0) as f32,
        }
    }

    /// Writes `derive(ln(mean), label)`, both in the labels' unit.
    fn derive(&self, round: &Round, out: &mut [GradientPair], derive: impl Fn(f32, f32) -> GradientPair + Sync) {
        let LogLinkTerms { shift, per_unit, .. } = self.terms();
        self.rows.derive_all(
            round,
            out,
            #[inline(always)]
            move |score, _| (score - shift) as f32,
            #[inline(always)]
            move |exponent, label| {
                derive(
                    greater(lesser(exponent, WIDEST_EXPONENT), -WIDEST_EXPONENT),
                    lesser(label * per_unit, GREATEST_RATIO),
                )
            },
        );
    }
}

impl Loss for LogLink {
    fn link(&self) -> Link {
        Link::Exp
    }

    fn starting_scores(&self, workers: &Workers) -> Vec<f64> {
        let mean = self.rows.targets.weighted_mean(workers, |_, label| label);
        vec![libm::log(if mean > 0.0 { mean } else { LEAST_MEAN })]
    }

    fn max_step(&self) -> f64 {
        self.max_step
    }

    fn hessian_spread(&self, _: usize) -> u32 {
        self.hessian_spread
    }

    fn units(&self) -> Units {
        let unit = self.rows.weight_unit * power_of_two_above(self.scale());
        Units { gradient: unit, hessian: unit }
    }

    fn recipe(&self) -> Option<Recipe<'_>> {
        Some(Recipe::Rows(&self.rows, RowFormula::LogLink(self.terms())))
    }

    fn total(&self, round: &Round) -> Result<f64> {
        let integral = |rate: f64, score: f64| if rate == 0.0 { score } else { libm::exp(rate * score) / rate };
        round.total(&self.rows.targets, |_, score, label| {
            integral(2.0 - self.power, score) - label * integral(1.0 - self.power, score)
        })
    }

    fn gradients(&self, round: &Round, out: &mut [GradientPair]) -> Result<Option<PositionBias>> {
        let LogLinkTerms { hessian_factor, rest, up, down, .. } = self.terms();
        if let Some(factor) = hessian_factor {
            self.derive(
                round,
                out,
                #[inline(always)]
                move |exponent, label| {
                    let mean = exp(exponent);
                    GradientPair { gradient: mean - label, hessian: factor * mean }
                },
            );
        } else {
            self.derive(
                round,
                out,
                #[inline(always)]
                move |exponent, label| {
                    let expected = rest * exp(up * exponent);
                    let seen = rest * lesser(label * exp(-down * exponent), GREATEST_RATIO);
                    GradientPair { gradient: expected - seen, hessian: greater(up * expected + down * seen, 1e-33) }
                },
            );
        }
        Ok(None)
    }
}
