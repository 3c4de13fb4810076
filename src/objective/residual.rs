//! Training for a [`Shape`]: the robust and the lopsided regressions.

use super::line_search::{Slope, minimum};
use super::quantile::{Weighted, quantile};
use super::shape::Shape;
use super::{GradientPair, LeafFitter, Loss, Round, Units, WeightedRows, settings};
use crate::base::buffer::{try_collect, try_with_capacity};
use crate::base::error::ensure;
use crate::base::workers::Workers;
use crate::collective::Group;
use crate::dataset::Targets;
use crate::simd::math::{greater, lesser, power_of_two_above};
use crate::{Curvature, LeafFit, Objective, Params, PositionBias, Result};

/// The share of the typical residual over which a quantile's corner is rounded, when it needs a hessian. The absolute
/// error's takes all of it, which learns several times faster but is less true to the median.
const QUANTILE_CORNER: f64 = 0.04;
/// Scores near their labels without ever reaching them. So that such rows can be split from those that are still far
/// off on the same side, a residual's sign fades within this share of the typical one at the start.
const FADING_SHARE: f64 = 1.0 / 1024.0;
/// Keeps the square of a residual, as a multiple of its scale, within an `f32`.
const FARTHEST: f64 = 1e18;

pub(super) struct Residual {
    rows: WeightedRows,
    shape: Shape,
    curvature: Curvature,
    leaf_fit: LeafFit,
    corner_share: f64,
    gradient_unit: f64,
    start: f64,
    /// The residual below which a sign fades to 0.
    fading: f64,
    hessian_spread: u32,
}

impl Residual {
    pub fn new(targets: &Targets, level: f64, params: &Params) -> Result<Self> {
        let (objective, scale) = (params.objective, params.loss.residual_scale);
        let shape = match objective {
            Objective::Quantile => Shape::Pinball(level),
            Objective::Expectile => Shape::Expectile(level),
            Objective::Huber => Shape::Huber(scale),
            Objective::PseudoHuber => Shape::PseudoHuber(scale),
            Objective::Fair => Shape::Fair(scale),
            _ => Shape::Pinball(0.5),
        };
        let leaf_fit = settings::leaf_fit(params)?;
        let usual = if leaf_fit == LeafFit::Exact { Curvature::One } else { Curvature::Secant };
        let curvature = params.loss.hessian.unwrap_or(usual);
        let has_none = curvature == Curvature::Exact && matches!(shape, Shape::Pinball(_) | Shape::Huber(_));
        ensure!(
            !has_none,
            Parameter,
            "hessian=exact would be 0 far from the label under objective={}",
            objective.name()
        );
        let rows = match objective {
            Objective::Mape => WeightedRows::new(&relative_to_labels(targets, params.loss.mape_floor)?),
            _ => WeightedRows::new(targets),
        };
        let gradient_unit = match shape {
            Shape::Pinball(_) if curvature == Curvature::One => 1.0,
            Shape::Pinball(_) | Shape::Expectile(_) => rows.residual_unit(params),
            _ => power_of_two_above(scale),
        };
        let mut labels = try_with_capacity(targets.rows())?;
        labels.extend(targets.counted_rows().map(|row| (targets.label(row, 0), rows.targets.weight(row))));
        let corner_share = if objective == Objective::Quantile { QUANTILE_CORNER } else { 1.0 };
        let start = best_constant(shape, &mut labels, targets.group());
        let root = rows.targets.weighted_mean(&Workers::new(1)?, |_, label| (start - label).abs().sqrt());
        Ok(Self {
            corner_share,
            start,
            fading: (FADING_SHARE * root * root).max(1e-300),
            hessian_spread: rows.spread_with(|_| 1.0),
            rows,
            shape,
            curvature,
            leaf_fit,
            gradient_unit,
        })
    }

    /// Writes `derive(residual / scale)`.
    fn derive(&self, round: &Round, out: &mut [GradientPair], scale: f64, derive: impl Fn(f32) -> [f32; 2] + Sync) {
        let (per_scale, factor) = (scale.recip(), (scale / self.gradient_unit) as f32);
        self.rows.derive_all(
            round,
            out,
            #[inline(always)]
            move |score, label| greater(lesser((score - f64::from(label)) * per_scale, FARTHEST), -FARTHEST) as f32,
            #[inline(always)]
            move |ratio, _| {
                let [gradient, hessian] = derive(ratio);
                GradientPair { gradient: factor * gradient, hessian }
            },
        );
    }

    /// For a loss whose gradient is the residual times `secant(ratio)`, and whose second derivative is a power of that.
    fn derive_robust(
        &self,
        round: &Round,
        out: &mut [GradientPair],
        scale: f64,
        power: u32,
        secant: impl Fn(f32) -> f32 + Sync,
    ) {
        let factors = match self.curvature {
            Curvature::One => 0,
            Curvature::Secant => 1,
            Curvature::Exact => power,
        };
        self.derive(
            round,
            out,
            scale,
            #[inline(always)]
            move |ratio| {
                let secant = secant(ratio);
                let factor = |nth| if nth <= factors { secant } else { 1.0 };
                [ratio * secant, greater(factor(1) * factor(2) * factor(3), 1e-30)]
            },
        );
    }

    /// Twice the pinball loss, which at the median is the absolute error.
    fn derive_signs(&self, round: &Round, out: &mut [GradientPair], level: f64) {
        let (above, below) = ((2.0 - 2.0 * level) as f32, (-2.0 * level) as f32);
        let per_fading = self.fading.recip();
        self.rows.derive_all(
            round,
            out,
            #[inline(always)]
            move |score, label| greater(lesser((score - f64::from(label)) * per_fading, 1.0), -1.0) as f32,
            #[inline(always)]
            move |sign, _| GradientPair {
                gradient: greater(sign, 0.0) * above - lesser(sign, 0.0) * below,
                hessian: 1.0,
            },
        );
    }

    /// The residual within which the pinball loss is rounded.
    fn corner(&self, round: &Round) -> f64 {
        let root =
            self.rows.targets.weighted_mean(round.workers, |row, label| (round.scores[row] - label).abs().sqrt());
        (self.corner_share * root * root).max(1e-300)
    }

    /// The factor on the rounded loss. At the median, twice the pinball loss is the absolute error.
    fn height(&self) -> f64 {
        if self.corner_share < 1.0 { 0.5 / self.corner_share } else { 1.0 }
    }

    /// The pinball loss with a rounded corner, times the typical residual, so that hessians are near 1 on any scale.
    fn derive_rounded(&self, round: &Round, out: &mut [GradientPair], level: f64) {
        let (corner, height, tilt) = (self.corner(round), self.height() as f32, (1.0 - 2.0 * level) as f32);
        self.derive(
            round,
            out,
            corner,
            #[inline(always)]
            move |ratio| {
                let secant = hyperbola_secant(ratio);
                [height * (ratio * secant + tilt), height * secant]
            },
        );
    }

    fn derive_expectile(&self, round: &Round, out: &mut [GradientPair], level: f64) {
        let (per_unit, above, below) = (self.gradient_unit.recip(), (2.0 - 2.0 * level) as f32, (2.0 * level) as f32);
        self.rows.derive_all(
            round,
            out,
            #[inline(always)]
            move |score, label| ((score - f64::from(label)) * per_unit) as f32,
            #[inline(always)]
            move |residual, _| {
                let hessian = if residual > 0.0 { above } else { below };
                GradientPair { gradient: hessian * residual, hessian }
            },
        );
    }
}

impl Loss for Residual {
    fn starting_scores(&self, _: &Workers) -> Vec<f64> {
        vec![self.start]
    }

    fn leaf_fitter(&self) -> Option<&dyn LeafFitter> {
        (self.leaf_fit == LeafFit::Exact).then_some(self)
    }

    fn hessian_spread(&self, _: usize) -> u32 {
        self.hessian_spread
    }

    fn units(&self) -> Units {
        Units { gradient: self.rows.weight_unit * self.gradient_unit, hessian: self.rows.weight_unit }
    }

    fn total(&self, round: &Round) -> Result<f64> {
        let sum =
            |loss: &(dyn Fn(f64) -> f64 + Sync)| round.total(&self.rows.targets, |_, score, label| loss(score - label));
        match self.shape {
            Shape::Pinball(_) if self.curvature == Curvature::One => {
                Ok(2.0 * sum(&|residual| self.shape.value(residual))?)
            }
            Shape::Pinball(level) => {
                let (corner, tilt) = (self.corner(round), 1.0 - 2.0 * level);
                Ok(self.height()
                    * sum(&|residual| Shape::PseudoHuber(corner).value(residual) + tilt * corner * residual)?)
            }
            shape => sum(&|residual| shape.value(residual)),
        }
    }

    fn gradients(&self, round: &Round, out: &mut [GradientPair]) -> Result<Option<PositionBias>> {
        match self.shape {
            Shape::Pinball(level) if self.curvature == Curvature::One => self.derive_signs(round, out, level),
            Shape::Pinball(level) => self.derive_rounded(round, out, level),
            Shape::Expectile(level) => self.derive_expectile(round, out, level),
            Shape::Huber(scale) => self.derive_robust(round, out, scale, 1, clipped_secant),
            Shape::PseudoHuber(scale) => self.derive_robust(round, out, scale, 3, hyperbola_secant),
            Shape::Fair(scale) => self.derive_robust(round, out, scale, 2, fair_secant),
        }
        Ok(None)
    }
}

impl LeafFitter for Residual {
    fn best_step(&self, _: usize, scores: &[f64], rows: &[usize]) -> Result<f64> {
        let targets = &self.rows.targets;
        let mut shortfalls =
            try_collect(rows.iter().map(|&row| (targets.label(row, 0) - scores[row], targets.weight(row))))?;
        shortfalls.retain(|&(_, weight)| weight > 0.0);
        Ok(best_constant(self.shape, &mut shortfalls, targets.group()))
    }
}

#[inline(always)]
fn clipped_secant(ratio: f32) -> f32 {
    1.0 / greater(ratio.abs(), 1.0)
}

#[inline(always)]
fn hyperbola_secant(ratio: f32) -> f32 {
    1.0 / (1.0 + ratio * ratio).sqrt()
}

#[inline(always)]
fn fair_secant(ratio: f32) -> f32 {
    1.0 / (1.0 + ratio.abs())
}

/// Divides each weight by its label's magnitude. The total stays, so that `l2` means the same on any scale of labels.
fn relative_to_labels(targets: &Targets, floor: f64) -> Result<Targets> {
    let share = |label: f64| label.abs().max(floor).recip();
    let mean = targets.weighted_mean(&Workers::new(1)?, |_, label| share(label));
    targets.reweighted(|row| share(targets.label(row, 0)) / mean)
}

fn best_constant(shape: Shape, values: &mut [Weighted], group: &Group) -> f64 {
    let Some(range) = group.range(values.iter().map(|value| value.0)) else { return 0.0 };
    if let Shape::Pinball(level) = shape {
        return quantile(values, level, group);
    }
    let median = quantile(values, 0.5, group);
    let pair = |at: f64, &(value, weight): &Weighted| shape.derivatives(at - value).map(|it| weight * it);
    minimum(median, range, |at| Slope::of(values.iter().map(|value| pair(at, value)), group))
}
