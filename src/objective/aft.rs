//! Accelerated failure time: the logarithm of a survival time is the score, plus noise of a known distribution.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use super::line_search::{Slope, minimum};
use super::{GradientPair, LEAST_HESSIAN, Loss, Round, Units, WeightedRows, step_reaching};
use crate::base::buffer::try_collect;
use crate::base::workers::Workers;
use crate::{AftDistribution, Link, Params, PositionBias, Result};

/// How many scales beyond every bound the start may lie, as it would when all rows are censored.
const START_MARGIN: f64 = 4.0;

/// The noise. Its methods take the logarithms of a time's bounds, which may be infinite.
#[derive(Clone, Copy)]
pub(crate) struct Noise {
    distribution: AftDistribution,
    scale: f64,
}

impl Noise {
    pub fn new(params: &Params) -> Self {
        Self { distribution: params.loss.aft_distribution, scale: params.loss.aft_scale }
    }

    /// The negated logarithm of the density of an exact time, or of the chance of an interval.
    pub fn loss(self, score: f64, bounds: [f64; 2]) -> f64 {
        let [low, high] = bounds.map(|bound| (bound - score) / self.scale);
        match bounds[0] == bounds[1] {
            true => libm::log(self.scale) + bounds[0] - self.distribution.ln_density(low),
            false => -self.distribution.ln_chance(low, high),
        }
    }

    /// The gradient and the hessian. A score far out in a tail has those of the nearest that keeps their digits.
    fn derive(self, score: f64, bounds: [f64; 2]) -> [f64; 2] {
        let (kind, [least, most]) = (self.distribution, self.distribution.precise_range());
        let score = score.max(bounds[0] - most * self.scale).min(bounds[1] - least * self.scale);
        let [low, high] = bounds.map(|bound| (bound - score) / self.scale);
        let [gradient, hessian] = if high - low < 1e-9 {
            let [decay, bend] = kind.decay(low);
            [-decay, bend]
        } else {
            let ln_chance = kind.ln_chance(low, high);
            let edge = |z: f64| match if z.is_finite() { libm::exp(kind.ln_density(z) - ln_chance) } else { 0.0 } {
                density if density > 0.0 => [density, density * kind.decay(z)[0]],
                _ => [0.0; 2],
            };
            let (lower, upper) = (edge(low), edge(high));
            let gradient = upper[0] - lower[0];
            [gradient, gradient * gradient + upper[1] - lower[1]]
        };
        [gradient / self.scale, hessian.max(LEAST_HESSIAN) / (self.scale * self.scale)]
    }
}

impl AftDistribution {
    fn ln_density(self, z: f64) -> f64 {
        match self {
            Self::Normal => -(z * z + libm::log(TAU)) / 2.0,
            Self::Logistic => -z.abs() - 2.0 * libm::log1p(libm::exp(-z.abs())),
            Self::Extreme => z - libm::exp(z),
        }
    }

    /// The first and the second derivative of the negated [`Self::ln_density`].
    fn decay(self, z: f64) -> [f64; 2] {
        match self {
            Self::Normal => [z, 1.0],
            Self::Logistic => [libm::tanh(z / 2.0), 2.0 * libm::exp(self.ln_density(z))],
            Self::Extreme => [libm::expm1(z), libm::exp(z)],
        }
    }

    /// The logarithm of the chance of exceeding `z`.
    fn ln_above(self, z: f64) -> f64 {
        match self {
            Self::Normal if z < 35.0 => libm::log(libm::erfc(z * FRAC_1_SQRT_2) / 2.0),
            // Mills's ratio, where the error function would underflow.
            Self::Normal => self.ln_density(z) - libm::log(z + 1.0 / (z + 2.0 / (z + 3.0 / (z + 4.0 / z)))),
            Self::Logistic => -Link::Softplus.apply_to_one(z),
            Self::Extreme => -libm::exp(z),
        }
    }

    fn ln_below(self, z: f64) -> f64 {
        match self {
            Self::Normal | Self::Logistic => self.ln_above(-z),
            Self::Extreme if z < -40.0 => z,
            Self::Extreme => libm::log(-libm::expm1(-libm::exp(z))),
        }
    }

    /// The logarithm of the chance of lying between `low` and `high`, worked from the nearer tail.
    fn ln_chance(self, low: f64, high: f64) -> f64 {
        let (with, beyond) = if low > 0.0 {
            (self.ln_above(low), self.ln_above(high))
        } else {
            (self.ln_below(high), self.ln_below(low))
        };
        if beyond == f64::NEG_INFINITY { with } else { with + libm::log((-libm::expm1(beyond - with)).max(1e-300)) }
    }

    /// Where the hessian, a difference of two terms, is still far above their rounding.
    fn precise_range(self) -> [f64; 2] {
        match self {
            Self::Normal => [-300.0, 300.0],
            Self::Logistic => [-25.0, 25.0],
            Self::Extreme => [-25.0, 8.0],
        }
    }
}

pub(super) struct Aft {
    rows: WeightedRows,
    noise: Noise,
    /// The logarithms of each row's bounds.
    bounds: Vec<[f64; 2]>,
    max_step: f64,
}

impl Aft {
    pub fn new(rows: WeightedRows, params: &Params) -> Result<Self> {
        let bounds = try_collect((0..rows.targets.rows()).map(|row| rows.targets.bounds(row).map(libm::log)))?;
        let noise = Noise::new(params);
        // Only the normal's hessian does not vanish where the gradient is steep.
        let reach = if noise.distribution == AftDistribution::Normal { 0.0 } else { 2.0 * noise.scale };
        Ok(Self { rows, noise, bounds, max_step: step_reaching(reach, params) })
    }
}

impl Loss for Aft {
    fn link(&self) -> Link {
        Link::Exp
    }

    fn starting_scores(&self, workers: &Workers) -> Vec<f64> {
        let targets = &self.rows.targets;
        let finite = targets.counted_rows().flat_map(|row| self.bounds[row]).filter(|bound| bound.is_finite());
        let Some([low, high]) = targets.group().range(finite) else { return vec![0.0] };
        let pair = |row, score| self.noise.derive(score, self.bounds[row]).map(|it| targets.weight(row) * it);
        let slope_at = |score| Slope::over(targets, workers, |row| pair(row, score));
        let margin = START_MARGIN * self.noise.scale;
        vec![minimum(low.midpoint(high), [low - margin, high + margin], slope_at)]
    }

    fn max_step(&self) -> f64 {
        self.max_step
    }

    fn units(&self) -> Units {
        Units { gradient: self.rows.weight_unit, hessian: self.rows.weight_unit }
    }

    fn total(&self, round: &Round) -> Result<f64> {
        round.total(&self.rows.targets, |row, score, _| self.noise.loss(score, self.bounds[row]))
    }

    fn gradients(&self, round: &Round, out: &mut [GradientPair]) -> Result<Option<PositionBias>> {
        self.rows.derive_precisely(round, out, |row, score| self.noise.derive(score, self.bounds[row]));
        Ok(None)
    }
}
