//! Rows counted as LightGBM counts them, whose histograms have only gradients and hessians.

use std::ops::Range;

use crate::learn::histogram::Lanes;
use crate::learn::quantize::Sums;
use crate::simd::math::round_small;

/// A node's rows for each step of its hessian.
#[derive(Clone, Copy)]
pub(super) struct RowsByHessian(f64);

impl RowsByHessian {
    #[inline(always)]
    pub fn of(total: Sums) -> Self {
        Self(total.rows as f64 / total.hessian.max(1) as f64)
    }

    #[inline(always)]
    pub fn rows(self, hessian: i64) -> i64 {
        round_small(hessian as f64 * self.0)
    }
}

/// Those of the thresholds `bins` that leave an estimate of `least` rows on both sides.
///
/// One side's estimate is the sum of its bins', and the other has the rest of the node's rows. That other is the side
/// with the missing values, or the left if there are none.
#[inline(always)]
pub(super) fn narrowed(
    mut bins: Range<usize>,
    running: Lanes<&[i64]>,
    head_start: Sums,
    total: Sums,
    least: i64,
) -> Range<usize> {
    let (hessians, per_step) = (&running.hessians[..running.rows.len() - 1], RowsByHessian::of(total));
    let own = |bin: usize| per_step.rows(hessians[bin] - bin.checked_sub(1).map_or(0, |before| hessians[before]));
    let later = hessians[1..].iter().zip(hessians).map(|(upper, lower)| per_step.rows(upper - lower));
    let rest = total.rows - own(0) - later.sum::<i64>();
    let missing_right = total.rows - head_start.rows > running.rows[hessians.len() - 1];
    let (left_start, right_start) = if missing_right { (0, rest) } else { (rest, 0) };

    let mut left = left_start + (0..bins.start).map(own).sum::<i64>();
    while !bins.is_empty() && left + own(bins.start) < least {
        left += own(bins.start);
        bins.start += 1;
    }
    let mut right = right_start + (bins.end..hessians.len()).map(own).sum::<i64>();
    while !bins.is_empty() && right < least {
        bins.end -= 1;
        right += own(bins.end);
    }
    bins
}
