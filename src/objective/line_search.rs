//! The one constant that leaves some rows the least loss. The order of the rows never moves it.

use crate::base::exact_sum::ExactSum;
use crate::base::workers::{Workers, ranges};
use crate::collective::Group;
use crate::dataset::Targets;

/// A point is the minimum once the gradients cancel to this share of their magnitudes.
const TOLERANCE: f64 = 1e-8;
/// After this many of Newton's steps, every other step halves the bracket.
const TRUSTED_STEPS: usize = 12;
/// Enough to halve the range of an `f32` down to its least step.
const MOST_STEPS: usize = 600;

/// The derivatives of the sum of some rows' losses, over all the workers.
pub(super) struct Slope {
    rising: f64,
    falling: f64,
    curvature: f64,
}

impl Slope {
    /// From each row's weighted gradient and hessian.
    pub fn of(pairs: impl Iterator<Item = [f64; 2]>, group: &Group) -> Self {
        Self::total([Self::sums(pairs)], group)
    }

    /// From `pair(row)` for all the rows.
    pub fn over(targets: &Targets, workers: &Workers, pair: impl Fn(usize) -> [f64; 2] + Sync) -> Self {
        Self::total(workers.map(ranges(targets.rows(), 1 << 13), |run| Self::sums(run.map(&pair))), targets.group())
    }

    fn sums(pairs: impl Iterator<Item = [f64; 2]>) -> [ExactSum; 3] {
        let [mut rising, mut falling, mut curvature] = <[ExactSum; 3]>::default();
        for [gradient, hessian] in pairs {
            if gradient > 0.0 { &mut rising } else { &mut falling }.add(gradient);
            curvature.add(hessian);
        }
        [rising, falling, curvature]
    }

    fn total(parts: impl IntoIterator<Item = [ExactSum; 3]>, group: &Group) -> Self {
        let [rising, falling, curvature] = group.exact(parts);
        Self { rising, falling, curvature }
    }
}

/// The minimum of a convex loss from `low` to `high`, by Newton's steps from `start`, and bisection where they fail.
pub(super) fn minimum(start: f64, [mut low, mut high]: [f64; 2], slope_at: impl Fn(f64) -> Slope) -> f64 {
    let mut at = start;
    for step in 0..MOST_STEPS {
        let Slope { rising, falling, curvature } = slope_at(at);
        let gradient = rising + falling;
        if gradient.abs() <= TOLERANCE * (rising - falling) {
            break;
        }
        *(if gradient > 0.0 { &mut high } else { &mut low }) = at;
        let newton = at - gradient / curvature;
        let trusted = low < newton && newton < high && (step < TRUSTED_STEPS || step % 2 == 0);
        let next = if trusted { newton } else { low.midpoint(high) };
        if newton == at || next == at {
            break;
        }
        at = next;
    }
    at
}
