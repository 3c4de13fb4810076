//! Gauss-Legendre rules on [0, 1]. One of `n` points integrates a polynomial of degree below `2n` exactly.

use std::f64::consts::PI;

use super::lanes::Lanes;

/// The points that one walk of a tree carries. The order of sums depends on it, so it is the same on every machine.
pub(super) const POINTS: usize = 4;

/// Newton's method reaches the last digit in four steps from the first guess.
const NEWTON_STEPS: usize = 5;

/// Up to [`POINTS`] points of a rule. The lanes past `count` weigh nothing.
#[derive(Clone, Copy)]
pub(super) struct Points {
    pub count: usize,
    /// t, the chance that a feature is known.
    pub known: Lanes<POINTS>,
    /// 1 - t.
    pub unknown: Lanes<POINTS>,
    pub weights: Lanes<POINTS>,
}

/// The rule of `n` points.
pub(super) fn rule(n: usize) -> Vec<Points> {
    let half = Lanes::splat(0.5);
    let mut groups =
        vec![Points { count: 0, known: half, unknown: half, weights: Lanes::splat(0.0) }; n.div_ceil(POINTS)];
    for index in 0..n {
        let guess = libm::cos(PI * (index as f64 + 0.75) / (n as f64 + 0.5));
        let root = (0..NEWTON_STEPS).fold(guess, |x, _| {
            let (value, slope) = legendre(n, x);
            x - value / slope
        });
        let (_, slope) = legendre(n, root);
        let (group, lane) = (&mut groups[index / POINTS], index % POINTS);
        group.count += 1;
        group.known.0[lane] = (1.0 + root) / 2.0;
        group.unknown.0[lane] = (1.0 - root) / 2.0;
        group.weights.0[lane] = 1.0 / ((1.0 - root) * (1.0 + root) * slope * slope);
    }
    groups
}

/// The value and the slope at `x` of the Legendre polynomial of `degree`.
fn legendre(degree: usize, x: f64) -> (f64, f64) {
    let (below, value) = (1..degree)
        .map(|k| k as f64)
        .fold((1.0, x), |(below, value), k| (value, ((2.0 * k + 1.0) * x * value - k * below) / (k + 1.0)));
    (value, degree as f64 * (below - x * value) / ((1.0 - x) * (1.0 + x)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::limits::MAX_PATH_FEATURES;

    #[test]
    fn a_rule_integrates_every_power_below_twice_its_size() {
        for n in (1..=40).chain([MAX_PATH_FEATURES / 2]) {
            let rule = rule(n);
            for power in 0..2 * n as i32 {
                let terms = rule.iter().flat_map(|points| points.known.0.into_iter().zip(points.weights.0));
                let integral: f64 = terms.map(|(t, weight)| weight * t.powi(power)).sum();
                assert!((integral - 1.0 / f64::from(power + 1)).abs() < 1e-14, "{n} points, power {power}");
            }
        }
    }
}
