//! The best threshold of a numeric column, when the children's values are not free or the threshold is drawn.

use std::ops::Range;

use super::numeric::{allowed_bins, first_bin, place_of, threshold_after};
use super::shape::Shape;
use super::{Candidate, Search};
use crate::base::random::Draws;
use crate::learn::histogram::Lanes;
use crate::learn::quantize::Sums;
use crate::simd::math::float_of_small;
use crate::{Bin, BinRule};

/// The terms of one column's search.
#[derive(Clone, Copy)]
pub(super) struct Terms {
    pub shape: Shape,
    pub bar: f64,
    /// 1 if the right child's value must be the greater, -1 if the left's, else 0.
    pub direction: f64,
    /// If given, only one threshold is tried, at random.
    pub draws: Option<Draws>,
}

/// Thresholds that are tried alike.
struct Pass {
    bins: Range<usize>,
    missing_left: bool,
    direction: f64,
}

#[inline(always)]
pub(super) fn best_threshold(
    search: &mut Search,
    terms: Terms,
    column: usize,
    running: Lanes<&[i64]>,
) -> Option<Candidate> {
    let (total, value_bins) = (search.total, running.rows.len() - 1);
    let present = running.at(value_bins - 1);
    let (missing, top) = (total - present, first_bin(0..value_bins, |bin| running.rows[bin] == present.rows));
    let (mut bar, mut best) = (terms.bar, None);
    for Pass { bins, missing_left, direction } in passes(search, terms, running, missing, top) {
        let head_start = if missing_left { missing } else { Sums::default() };
        let mut from = bins.start;
        while let Some(bins) = search.hurdle(bar).next_stint(running, head_start, bins.clone(), from) {
            from = bins.end;
            let scan = Scan { shape: terms.shape, direction, running, bins: bins.clone(), head_start, total };
            let scores = &mut search.scores[..bins.len()];
            let score = match (search.criteria.sums_are_small, terms.shape.smoothing > 0.0) {
                (true, false) => scan.score_all::<false>(scores, float_of_small),
                (true, true) => scan.score_all::<true>(scores, float_of_small),
                (false, false) => scan.score_all::<false>(scores, |sum| sum as f64),
                (false, true) => scan.score_all::<true>(scores, |sum| sum as f64),
            };
            if score > bar {
                let bin = bins.start + place_of(score, scores);
                let left = running.at(bin) + head_start;
                let missing_left =
                    if missing.rows > 0 { missing_left } else { search.criteria.unseen_missing_left(left, total) };
                let threshold = if terms.draws.is_some() && bin < top {
                    bin
                } else {
                    threshold_after(search.criteria, running, bin, missing_left)
                };
                best = Some(Candidate { score, column, rule: BinRule::AtMost(threshold as Bin), missing_left, left });
                bar = score;
            }
        }
    }
    best
}

/// What to try, in the order that breaks ties. `top` is the last bin of values that the node has rows in.
#[inline(always)]
fn passes(search: &Search, terms: Terms, running: Lanes<&[i64]>, missing: Sums, top: usize) -> [Pass; 3] {
    let allowed = |head_start| allowed_bins(search.criteria, running, head_start, search.total - head_start);
    let (right, left) = (allowed(Sums::default()), if missing.rows > 0 { allowed(missing) } else { 0..0 });
    let mut passes = [
        Pass { bins: overlap(&right, 0..top), missing_left: false, direction: terms.direction },
        // Every number goes left and only missing values right. They have no place in the order of a feature.
        Pass { bins: overlap(&right, top..top + 1), missing_left: false, direction: 0.0 },
        Pass { bins: left, missing_left: true, direction: terms.direction },
    ];
    if let Some(draws) = terms.draws {
        let open = passes.iter().map(|pass| pass.bins.clone()).filter(|bins| !bins.is_empty());
        let span = open.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or(0..0);
        let drawn = span.start + draws.below(0, span.len());
        passes.iter_mut().for_each(|pass| pass.bins = overlap(&pass.bins, drawn..drawn + 1));
    }
    passes
}

#[inline(always)]
fn overlap(a: &Range<usize>, b: Range<usize>) -> Range<usize> {
    a.start.max(b.start)..a.end.min(b.end)
}

struct Scan<'a> {
    shape: Shape,
    direction: f64,
    running: Lanes<&'a [i64]>,
    bins: Range<usize>,
    head_start: Sums,
    total: Sums,
}

impl Scan<'_> {
    /// Writes each threshold's score and returns the greatest, in one vector loop.
    #[inline(always)]
    fn score_all<const SMOOTH: bool>(&self, scores: &mut [f64], float: impl Fn(i64) -> f64) -> f64 {
        let Self { shape, direction, running, head_start, total, .. } = *self;
        let bins = || self.bins.clone();
        let lanes = running.gradients[bins()].iter().zip(&running.hessians[bins()]).zip(&running.rows[bins()]);
        let mut best = i64::MIN;
        for (score, ((&gradient, &hessian), &rows)) in scores.iter_mut().zip(lanes) {
            let left = head_start + Sums { gradient, hessian, rows };
            let right = total - left;
            let left = shape.fit::<SMOOTH>([float(left.gradient), float(left.hessian), float(left.rows)]);
            let right = shape.fit::<SMOOTH>([float(right.gradient), float(right.hessian), float(right.rows)]);
            *score = if is_sound([left.0, right.0], direction) { left.1 + right.1 } else { f64::NEG_INFINITY };
            best = best.max(flip_negative(score.to_bits() as i64));
        }
        f64::from_bits(flip_negative(best) as u64)
    }
}

/// Whether the children's values are in the order asked for, and differ: two that stop at the same bound are no split.
#[inline(always)]
pub(super) fn is_sound([left, right]: [f64; 2], direction: f64) -> bool {
    (left != right) & ((right - left) * direction >= 0.0)
}

/// Turns a float's bits into an integer that orders as the float does, and back. An integer maximum vectorises.
#[inline(always)]
fn flip_negative(bits: i64) -> i64 {
    bits ^ ((bits >> 63) & i64::MAX)
}
