//! Gradients as integers. Their sums are exact in any order, which is what makes the model independent of threads
//! and pages, and lets a child's histogram be subtracted from its parent's.
//!
//! The histogram kernel is exact on any scale, but needs another pass for each 16 bits beyond its narrow lanes. So
//! each round takes the finest scale that is free, and pays for more only when the data needs it.

use std::ops::{Add, Sub};

use serde::{Deserialize, Serialize};

use super::histogram::{LIMB_BITS, NARROW_GRADIENT_BITS, NARROW_HESSIAN_BITS};
use super::short;
use crate::base::workers::Workers;
use crate::collective::Group;
use crate::objective::Units;
use crate::simd::Isa;
use crate::simd::math::{SMALL, greater, lesser, power_of_two_above, round_small};
use crate::{GradientPair, Result};

/// On so few rows rounding errors don't average out, and extra passes cost little.
const FEW_ROWS: i64 = 1 << 12;
/// The most bits that a row may have beyond the narrow ones, and still be rounded by `round_small`.
const MOST_EXTRA_BITS: u32 = SMALL.ilog2() - 1 - NARROW_GRADIENT_BITS;
/// A gradient below this many steps has lost most of its digits.
pub(crate) const COARSE_GRADIENT: i64 = 32;
/// The hessians of all but the lightest 1/128 of the rows keep this many bits.
const LIGHT_ROW_BITS: u32 = 8;

/// The totals of some rows, in steps of a [`Scale`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Sums {
    pub gradient: i64,
    pub hessian: i64,
    pub rows: i64,
}

impl Add for Sums {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self {
            gradient: self.gradient + other.gradient,
            hessian: self.hessian + other.hessian,
            rows: self.rows + other.rows,
        }
    }
}

impl Sub for Sums {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self {
            gradient: self.gradient - other.gradient,
            hessian: self.hessian - other.hessian,
            rows: self.rows - other.rows,
        }
    }
}

/// The steps in a stored gradient of 1, and in a stored hessian of 1. Both are powers of two.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Scale {
    pub gradient: f64,
    pub hessian: f64,
    /// No value that it is made for has more steps than 2 to this power.
    pub bits: u32,
}

impl Scale {
    /// The scale on which values up to `largest` just fit the kernel's narrow lanes.
    pub fn narrow(largest: GradientPair) -> Self {
        let unit = Self {
            gradient: power_of_two_above(largest.gradient.into()).recip(),
            hessian: power_of_two_above(largest.hessian.into()).recip(),
            bits: 0,
        };
        unit.finer(NARROW_GRADIENT_BITS, NARROW_HESSIAN_BITS)
    }

    pub fn finer(self, gradient_bits: u32, hessian_bits: u32) -> Self {
        Self {
            gradient: libm::scalbn(self.gradient, gradient_bits as i32),
            hessian: libm::scalbn(self.hessian, hessian_bits as i32),
            bits: self.bits + gradient_bits.max(hessian_bits),
        }
    }

    /// What one step stands for, when the stored values are in `units`.
    pub fn steps(self, units: Units) -> Units {
        Units { gradient: units.gradient / self.gradient, hessian: units.hessian / self.hessian }
    }

    /// A positive hessian never rounds to 0, which keeps every leaf's value bounded.
    #[inline(always)]
    pub fn round(self, pair: GradientPair) -> (i64, i64) {
        let hessian = f64::from(pair.hessian) * self.hessian;
        // 1 if the hessian is positive, else 0, without the comparison that would become a branch.
        let least = lesser(hessian * 1e100, 1.0);
        (round_small(f64::from(pair.gradient) * self.gradient), round_small(greater(hessian, least)))
    }
}

/// The greatest magnitudes among `pairs`; NaN if there is one.
pub(crate) fn largest(isa: Isa, pairs: &[GradientPair]) -> GradientPair {
    // Magnitudes order as their bits do, and an integer maximum vectorises.
    let bits = isa.run(
        #[inline(always)]
        || {
            let (mut gradient, mut hessian) = (0, 0);
            for pair in pairs {
                gradient = pair.gradient.abs().to_bits().max(gradient);
                hessian = pair.hessian.abs().to_bits().max(hessian);
            }
            [gradient, hessian]
        },
    );
    bytemuck::cast(bits)
}

/// Sums over the rows of one tree, wherever its gradients are.
pub(crate) trait Surveyor {
    fn survey(&mut self, scale: Scale) -> Result<Survey>;
    /// The sum of the squared gradients, each times `factor` and rounded.
    fn squares(&mut self, factor: f64) -> Result<i64>;
}

/// The rows that take part in a tree.
#[derive(Clone, Copy)]
pub(crate) struct Root {
    pub rows: usize,
    /// The greatest magnitudes among them.
    pub largest: GradientPair,
}

/// One tree's gradients in the host's memory, with their scale.
pub(crate) struct Quantized<'a> {
    pub pairs: &'a [GradientPair],
    pub scale: Scale,
    pub total: Sums,
}

/// The scale that is chosen for one tree's gradients, and their totals on it.
#[derive(Clone, Copy)]
pub(crate) struct Rounding {
    pub scale: Scale,
    pub total: Sums,
    /// Whether every sum over these rows is within `float_of_small`'s range.
    pub sums_are_small: bool,
}

impl Rounding {
    /// The gradients must be finite.
    pub fn choose(surveyor: &mut dyn Surveyor, Root { rows, largest }: Root, weight_spread: u32) -> Result<Self> {
        let rows = rows as i64;
        let narrow = Scale::narrow(largest);
        let rough = surveyor.survey(narrow)?;

        // A batch of rows fits the narrow lanes as long as its mean does, so heavy tails earn bits for free.
        let free = |sum: i64, bits: u32| (((rows << bits) >> 2) / (sum + rows).max(1)).max(1).ilog2();
        let (free_gradient, free_hessian) =
            (free(rough.magnitude, NARROW_GRADIENT_BITS), free(rough.hessian, NARROW_HESSIAN_BITS));
        let ceiling = (61 - (rough.magnitude.max(rough.hessian) + rows + 1).ilog2()).min(MOST_EXTRA_BITS);
        let for_weights = (weight_spread + LIGHT_ROW_BITS).saturating_sub(NARROW_HESSIAN_BITS);
        let mut paid = match () {
            () if rows <= FEW_ROWS && for_weights == 0 => LIMB_BITS,
            () if rows <= FEW_ROWS => ceiling,
            () if for_weights <= free_gradient.min(free_hessian) + 1 => for_weights,
            () => (for_weights + LIGHT_ROW_BITS).max(LIMB_BITS),
        };
        loop {
            let scale = narrow.finer(free_gradient.max(paid).min(ceiling), free_hessian.max(paid).min(ceiling));
            let found = if scale == narrow { rough } else { surveyor.survey(scale)? };
            // Labels on very different scales leave the small ones without digits.
            if found.coarse_hessian <= found.hessian / 8 || paid >= ceiling {
                let total = Sums { gradient: found.gradient, hessian: found.hessian, rows };
                return Ok(Self { scale, total, sums_are_small: found.magnitude.max(found.hessian) < SMALL });
            }
            paid += LIMB_BITS;
        }
    }

    /// What a split of pure noise gains on average, in steps: the squared gradients per unit of hessian.
    pub fn chance_gain(&self, surveyor: &mut dyn Surveyor, largest: GradientPair) -> Result<f64> {
        let unit = power_of_two_above(largest.gradient.into());
        let per_square = libm::scalbn((unit * unit).recip(), 50.min(61 - self.total.rows.max(1).ilog2() as i32));
        Ok(surveyor.squares(per_square)? as f64 / per_square * self.scale.gradient * self.scale.gradient
            / self.total.hessian.max(1) as f64)
    }
}

/// Sums over all rows on one scale.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Survey {
    pub gradient: i64,
    pub magnitude: i64,
    pub hessian: i64,
    /// Of the rows whose gradient is coarse.
    pub coarse_hessian: i64,
}

/// Surveys all the workers' `pairs`, which are zero outside the rows that take part.
pub(super) struct HostSurveyor<'a> {
    pub pairs: &'a [GradientPair],
    pub isa: Isa,
    pub workers: &'a Workers,
    pub group: &'a Group,
}

impl Surveyor for HostSurveyor<'_> {
    fn squares(&mut self, factor: f64) -> Result<i64> {
        let Self { pairs, isa, workers, group } = *self;
        let square = |pair: &GradientPair| round_small(f64::from(pair.gradient) * f64::from(pair.gradient) * factor);
        let parts = workers.map(pairs.chunks(workers.run_rows(pairs.len())), |pairs| {
            isa.run(
                #[inline(always)]
                || pairs.iter().map(square).sum::<i64>(),
            )
        });
        Ok(group.totals([parts.into_iter().sum()])[0])
    }

    fn survey(&mut self, scale: Scale) -> Result<Survey> {
        let Self { pairs, isa, workers, group } = *self;
        let parts = workers.map(pairs.chunks(workers.run_rows(pairs.len())), |pairs| Survey::of(isa, scale, pairs));
        let own = parts.into_iter().fold(Survey::default(), Survey::plus);
        let [gradient, magnitude, hessian, coarse_hessian] =
            group.totals([own.gradient, own.magnitude, own.hessian, own.coarse_hessian]);
        Ok(Survey { gradient, magnitude, hessian, coarse_hessian })
    }
}

impl Survey {
    pub(super) fn of(isa: Isa, scale: Scale, pairs: &[GradientPair]) -> Self {
        let (mut sum, rest) = short::survey(isa, scale, pairs);
        isa.run(
            #[inline(always)]
            move || {
                for &pair in rest {
                    let (gradient, hessian) = scale.round(pair);
                    let coarse = (gradient.abs() < COARSE_GRADIENT) & (f64::from(pair.gradient) != 0.0);
                    let coarse_hessian = if coarse { hessian } else { 0 };
                    sum = sum.plus(Self { gradient, magnitude: gradient.abs(), hessian, coarse_hessian });
                }
                sum
            },
        )
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        Self {
            gradient: self.gradient + other.gradient,
            magnitude: self.magnitude + other.magnitude,
            hessian: self.hessian + other.hessian,
            coarse_hessian: self.coarse_hessian + other.coarse_hessian,
        }
    }
}
