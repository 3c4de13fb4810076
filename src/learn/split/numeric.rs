//! The best threshold of a numeric column.

use std::ops::Range;

use super::{Candidate, Criteria, Search, left_is_heavier};
use crate::BinRule;
use crate::learn::histogram::Lanes;
use crate::learn::quantize::Sums;
use crate::simd::math::float_of_small;

#[inline(always)]
pub(super) fn best_threshold(search: &mut Search, column: usize, running: Lanes<&[i64]>) -> Option<Candidate> {
    let last_value_bin = running.rows.len() - 2;
    let present = running.at(last_value_bin);
    let missing = search.total - present;

    let mut best = None;
    let mut bar = search.bar;
    // With missing values on the right, the last threshold is the split of missing against present.
    for missing_left in [false, true].into_iter().take(if missing.rows > 0 { 2 } else { 1 }) {
        let head_start = if missing_left { missing } else { Sums::default() };
        let Some((score, bin)) = scan(search, bar, running, head_start) else { continue };
        let left = running.at(bin) + head_start;
        let threshold = match running.rows[bin..].iter().position(|&rows| rows > running.rows[bin]) {
            // Midway through the bins that the node has no rows in, as a threshold is midway between two values.
            Some(gap) if bin + gap <= last_value_bin => bin + (gap - 1) / 2,
            _ => last_value_bin,
        };
        let missing_left = if missing.rows > 0 { missing_left } else { left_is_heavier(left, search.total) };
        best = Some(Candidate { score, column, rule: BinRule::AtMost(threshold as u8), missing_left, left });
        bar = score;
    }
    best
}

/// The best score above `bar`, and its first bin, when the left side starts with `head_start`.
#[inline(always)]
fn scan(search: &mut Search, bar: f64, running: Lanes<&[i64]>, head_start: Sums) -> Option<(f64, usize)> {
    let (criteria, value_bins) = (search.criteria, running.rows.len() - 1);
    let rest = search.total - head_start;
    // The sums only grow, so the thresholds that leave enough on both sides are one range.
    let first =
        first_bin(0..value_bins, |bin| running.rows[bin] > 0 && criteria.allows_leaf(running.at(bin) + head_start));
    let end = first_bin(first..value_bins, |bin| !criteria.allows_leaf(rest - running.at(bin)));
    let scores = &mut search.scores[first..end];
    let sides =
        Sides { gradients: &running.gradients[first..end], hessians: &running.hessians[first..end], head_start, rest };
    let best = match (criteria.sums_are_small, criteria.l1 > 0.0) {
        (true, false) => sides.score_all(criteria, scores, float_of_small, |gradient| gradient),
        (true, true) => sides.score_all(criteria, scores, float_of_small, |gradient| criteria.shrink(gradient)),
        (false, _) => sides.score_all(criteria, scores, |sum| sum as f64, |gradient| criteria.shrink(gradient)),
    };
    if best <= bar {
        return None;
    }
    scores.iter().position(|&score| score == best).map(|offset| (best, first + offset))
}

/// The first of `bins` from which `holds`, or their end. In a large node it is at or near one end.
#[inline(always)]
fn first_bin(mut bins: Range<usize>, holds: impl Fn(usize) -> bool) -> usize {
    if bins.is_empty() || holds(bins.start) {
        return bins.start;
    }
    if bins.len() > 2 && !holds(bins.end - 2) {
        bins.start = bins.end - 1;
    }
    while !bins.is_empty() {
        let middle = bins.start.midpoint(bins.end);
        bins = std::hint::select_unpredictable(holds(middle), bins.start..middle, middle + 1..bins.end);
    }
    bins.start
}

struct Sides<'a> {
    gradients: &'a [i64],
    hessians: &'a [i64],
    head_start: Sums,
    rest: Sums,
}

impl Sides<'_> {
    /// Writes each threshold's score and returns the greatest. One vector loop, with one division a threshold.
    #[inline(always)]
    fn score_all(
        &self,
        criteria: &Criteria,
        scores: &mut [f64],
        float: impl Fn(i64) -> f64,
        shrink: impl Fn(f64) -> f64,
    ) -> f64 {
        let (head_start, rest, l2) = (self.head_start, self.rest, criteria.l2);
        let mut best = 0;
        for ((score, &gradient), &hessian) in scores.iter_mut().zip(self.gradients).zip(self.hessians) {
            let (left, right) =
                (shrink(float(head_start.gradient + gradient)), shrink(float(rest.gradient - gradient)));
            let (left_mass, right_mass) =
                (float(head_start.hessian + hessian) + l2, float(rest.hessian - hessian) + l2);
            *score = (left * left * right_mass + right * right * left_mass) / (left_mass * right_mass);
            // Scores are not negative, so they order as their bits do, and an integer maximum vectorises.
            best = best.max(score.to_bits() as i64);
        }
        f64::from_bits(best as u64)
    }
}
