//! Leaf values that are not free: clipped to `max_step`, pulled toward the parent's, and held within bounds.

use super::Criteria;
use crate::learn::quantize::Sums;
use crate::simd::math::{greater, lesser};

/// The values that a leaf may take.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bounds {
    pub low: f64,
    pub high: f64,
}

impl Bounds {
    pub fn within(magnitude: f64) -> Self {
        Self { low: -magnitude, high: magnitude }
    }

    #[inline(always)]
    pub fn clamp(self, value: f64) -> f64 {
        lesser(greater(value, self.low), self.high)
    }
}

/// A node's value, and what decides its children's. All are in the steps of the round's scale.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub value: f64,
    /// What `value` would be without `category_l2`. A split of the node must beat this one.
    pub unpenalised: f64,
    /// They lie within `max_step`, and hold `value`.
    pub bounds: Bounds,
    pub max_step: f64,
    /// In rows.
    pub smoothing: f64,
    l1: f64,
    l2: f64,
}

impl Shape {
    pub fn of_root(criteria: &Criteria, sums: Sums, max_step: f64, smoothing: f64) -> Self {
        let Criteria { l1, l2, .. } = *criteria;
        let shape =
            Self { value: 0.0, unpenalised: 0.0, bounds: Bounds::within(max_step), max_step, smoothing, l1, l2 };
        let value = if sums.hessian == 0 { 0.0 } else { shape.fit::<false>(floats(sums)).0 };
        shape.of_child(value, shape.bounds)
    }

    pub fn of_child(self, value: f64, bounds: Bounds) -> Self {
        Self { value, unpenalised: value, bounds, ..self }
    }

    pub fn with_value(self, value: f64) -> Self {
        Self { value, ..self }
    }

    pub fn with_more_l2(self, more: f64) -> Self {
        Self { l2: self.l2 + more, ..self }
    }

    /// Whether each child simply takes its best value.
    pub fn is_free(&self) -> bool {
        self.smoothing == 0.0 && self.bounds == Bounds::within(f64::INFINITY)
    }

    /// The value and the score of a child with this gradient, hessian and count of rows. The search and the tree
    /// both come through here, so the values that were checked are the values that are stored.
    #[inline(always)]
    pub fn fit<const SMOOTH: bool>(&self, [gradient, hessian, rows]: [f64; 3]) -> (f64, f64) {
        let mut value = (Bounds::within(self.l1).clamp(gradient) - gradient) / (hessian + self.l2);
        if SMOOTH {
            value = Bounds::within(self.max_step).clamp(value);
            value += (self.value - value) * (self.smoothing / (rows + self.smoothing));
        }
        value = self.bounds.clamp(value);
        (value, self.score(gradient, hessian, value))
    }

    /// Twice the fall in the penalised loss that `value` brings.
    #[inline(always)]
    fn score(&self, gradient: f64, hessian: f64, value: f64) -> f64 {
        -(value * (2.0 * gradient + (hessian + self.l2) * value) + 2.0 * self.l1 * value.abs())
    }

    pub fn own_score(&self, sums: Sums) -> f64 {
        self.score(sums.gradient as f64, sums.hessian as f64, self.unpenalised)
    }

    /// The two children's values, and the sum of their scores.
    pub fn children(&self, total: Sums, left: Sums) -> ([f64; 2], f64) {
        let fit = if self.smoothing > 0.0 { Self::fit::<true> } else { Self::fit::<false> };
        let [left, right] = [left, total - left].map(|sums| fit(self, floats(sums)));
        ([left.0, right.0], left.1 + right.1)
    }
}

fn floats(sums: Sums) -> [f64; 3] {
    [sums.gradient as f64, sums.hessian as f64, sums.rows as f64]
}
