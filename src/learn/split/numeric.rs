//! The best threshold of a numeric column.

use std::ops::Range;

use super::{Candidate, Criteria, Search, estimate};
use crate::learn::histogram::Lanes;
use crate::learn::quantize::Sums;
use crate::simd::math::float_of_small;
use crate::{Bin, BinRule};

#[inline(always)]
pub(super) fn best_threshold(
    search: &mut Search,
    mut bar: f64,
    column: usize,
    running: Lanes<&[i64]>,
) -> Option<Candidate> {
    let missing = search.total - running.at(running.rows.len() - 2);

    let mut best = None;
    // With missing values on the right, the last threshold is the split of missing against present.
    for missing_left in [false, true].into_iter().take(if missing.rows > 0 { 2 } else { 1 }) {
        let head_start = if missing_left { missing } else { Sums::default() };
        let Some((score, bin)) = scan(search, bar, running, head_start) else { continue };
        let left = running.at(bin) + head_start;
        let missing_left =
            if missing.rows > 0 { missing_left } else { search.criteria.unseen_missing_left(left, search.total) };
        let threshold = threshold_after(search.criteria, running, bin, missing_left);
        best = Some(Candidate { score, column, rule: BinRule::AtMost(threshold as Bin), missing_left, left });
        bar = score;
    }
    best
}

/// The best score above `bar`, and its first bin, when the left side starts with `head_start`.
#[inline(always)]
fn scan(search: &mut Search, mut bar: f64, running: Lanes<&[i64]>, head_start: Sums) -> Option<(f64, usize)> {
    let (criteria, rest, mut found) = (search.criteria, search.total - head_start, None);
    // Most columns have no chance even without the limits on leaves, which take longer to find.
    let first = search.hurdle(bar).next_stint(running, head_start, 0..running.rows.len() - 1, 0)?.start;
    let bins = allowed_bins(criteria, running, head_start, rest);
    let mut from = first.max(bins.start);
    while let Some(Range { start: first, end }) = search.hurdle(bar).next_stint(running, head_start, bins.clone(), from)
    {
        from = end;
        let scores = &mut search.scores[..end - first];
        let (gradients, hessians) = (&running.gradients[first..end], &running.hessians[first..end]);
        let sides = Sides { gradients, hessians, head_start, rest };
        let best = match (criteria.sums_are_small, criteria.l1 > 0.0) {
            (true, false) => sides.score_all(criteria, scores, float_of_small, |gradient| gradient),
            (true, true) => sides.score_all(criteria, scores, float_of_small, |gradient| criteria.shrink(gradient)),
            (false, _) => sides.score_all(criteria, scores, |sum| sum as f64, |gradient| criteria.shrink(gradient)),
        };
        if best > bar {
            (bar, found) = (best, Some((best, first + place_of(best, scores))));
        }
    }
    found
}

/// The first place of `best`, which is among `scores`. A minimum vectorises, where a search would not.
#[inline(always)]
pub(super) fn place_of(best: f64, scores: &[f64]) -> usize {
    let place = |(place, &score): (i64, &f64)| if score == best { place } else { i64::MAX };
    (0..).zip(scores).map(place).fold(i64::MAX, i64::min) as usize
}

/// The thresholds that leave enough on both sides. The sums only grow, so they are one range.
#[inline(always)]
pub(super) fn allowed_bins(criteria: &Criteria, running: Lanes<&[i64]>, head_start: Sums, rest: Sums) -> Range<usize> {
    let value_bins = running.rows.len() - 1;
    let first =
        first_bin(0..value_bins, |bin| running.rows[bin] > 0 && criteria.allows_leaf(running.at(bin) + head_start));
    let bins = first..first_bin(first..value_bins, |bin| !criteria.allows_leaf(rest - running.at(bin)));
    match criteria.min_estimated_rows {
        None => bins,
        Some(least) => estimate::narrowed(bins, running, head_start, rest + head_start, least),
    }
}

/// The last bin to send left, if `bin` is the last on that side that the node has rows in.
#[inline(always)]
pub(super) fn threshold_after(criteria: &Criteria, running: Lanes<&[i64]>, bin: usize, missing_left: bool) -> usize {
    let missing_bin = running.rows.len() - 1;
    let gap = running.rows[bin..].iter().position(|&rows| rows > running.rows[bin]);
    criteria.threshold_between(bin, gap.map_or(missing_bin, |gap| bin + gap), missing_bin, missing_left)
}

/// The first of `bins` from which `holds`, or their end. In a large node it is at or near one end.
#[inline(always)]
pub(super) fn first_bin(mut bins: Range<usize>, holds: impl Fn(usize) -> bool) -> usize {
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
