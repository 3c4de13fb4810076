//! Ruling out thresholds without scoring them, which is the fate of nearly all.
//!
//! Let `g` and `h` be how far the left side's sums are from half of the node's, `G` and `H`, and let `M` be `H` and both
//! sides' L2 penalty. The children then score `G² / M + (g - h G / M)² M / (M² / 4 - h²)`. So the thresholds that score
//! at most some bar are the points of an ellipse, and a few multiplications tell whether one lies outside.
//!
//! No penalty or limit on the values raises a score, so it leaves those out.

use std::ops::Range;

use super::{Criteria, SCORED_AT_ONCE};
use crate::learn::histogram::Lanes;
use crate::learn::quantize::Sums;
use crate::simd::math::float_of_small;

/// Covers the rounding of a score and of the test.
const ROUNDING: f64 = 1.0 - 1e-12;

/// The ellipse `(g - slope h)² + weight h² = reach`, a little too small.
#[derive(Clone, Copy)]
pub(super) struct Hurdle {
    pub bar: f64,
    centre: Sums,
    slope: f64,
    weight: f64,
    /// `None` if it rules nothing out.
    reach: Option<f64>,
}

impl Hurdle {
    /// For a node with the sums `total`.
    #[inline(always)]
    pub fn new(criteria: &Criteria, total: Sums, bar: f64) -> Self {
        let (gradient, mass) = (total.gradient as f64, total.hessian as f64 + 2.0 * criteria.l2);
        let slope = gradient / mass;
        let weight = (bar * ROUNDING - gradient * slope) / mass;
        // The centre is a whole number of steps, and so up to half a step off in both directions.
        let radius = weight.sqrt() * (mass / 2.0 * ROUNDING - 1.0) - slope.abs() - 1.0;
        let centre = Sums { gradient: total.gradient / 2, hessian: total.hessian / 2, rows: 0 };
        let reach = (criteria.sums_are_small && radius > 0.0 && radius < 1e150).then_some(radius * radius);
        Self { bar, centre, slope, weight, reach }
    }

    /// The first stint of `bins` from `from` on in which one may clear it, when the left side starts with `head_start`.
    /// The last stint may reach back before `from`.
    #[inline(always)]
    pub fn next_stint(
        &self,
        running: Lanes<&[i64]>,
        head_start: Sums,
        bins: Range<usize>,
        mut from: usize,
    ) -> Option<Range<usize>> {
        let (gradients, hessians) = (&running.gradients[..bins.end], &running.hessians[..bins.end]);
        if bins.len() < SCORED_AT_ONCE {
            let may_clear = from < bins.end && self.may_clear(&gradients[from..], &hessians[from..], head_start);
            return may_clear.then_some(from..bins.end);
        }
        while from < bins.end {
            // Every stint is whole, so that its loop has no odd end.
            let start = from.min(bins.end - SCORED_AT_ONCE);
            from = start + SCORED_AT_ONCE;
            if self.may_clear(&gradients[start..][..SCORED_AT_ONCE], &hessians[start..][..SCORED_AT_ONCE], head_start) {
                return Some(start..from);
            }
        }
        None
    }

    #[inline(always)]
    fn may_clear(&self, gradients: &[i64], hessians: &[i64], head_start: Sums) -> bool {
        let Some(reach) = self.reach else { return true };
        let (start, mut signs) = (head_start - self.centre, 0);
        for (&gradient, &hessian) in gradients.iter().zip(hessians) {
            let (gradient, hessian) =
                (float_of_small(start.gradient + gradient), float_of_small(start.hessian + hessian));
            let lean = gradient - self.slope * hessian;
            signs |= (reach - self.weight * hessian * hessian - lean * lean).to_bits() as i64;
        }
        signs < 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Params;
    use crate::objective::Units;
    use crate::simd::Isa;
    use crate::testing::Noise;

    #[test]
    fn it_lets_through_every_better_threshold_and_few_others() {
        let (mut noise, isa, mut refused) = (Noise::new(7), Isa::select(None).unwrap(), 0);
        for case in 0..100_000 {
            let mut size = || {
                let bits = noise.below(50);
                1 + noise.below(1 << bits) as i64
            };
            let left = Sums { gradient: size() * [1, -1][case % 2], hessian: size(), rows: 1 };
            let right = Sums { gradient: size(), hessian: size(), rows: 1 };
            let params = Params { l2: [0.0, 1.0, size() as f64][case % 3], ..Params::default() };
            let criteria = Criteria::new(&params, Units { gradient: 1.0, hessian: 1.0 }, true, 0.0, isa);
            let score = criteria.score(left) + criteria.score(right);
            let clears = |bar| {
                Hurdle::new(&criteria, left + right, bar).may_clear(&[left.gradient], &[left.hessian], Sums::default())
            };
            assert!(clears(score.next_down()), "{left:?} and {right:?} at l2={}", params.l2);
            refused += usize::from(!clears(score * 1.01));
        }
        assert!(refused > 50_000, "{refused}");
    }
}
