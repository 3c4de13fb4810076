//! The best set of a categorical column's bins to send left. The bin of missing values is one more category.

use super::{Candidate, Search};
use crate::Bin;
use crate::base::random::Draws;
use crate::learn::histogram::Lanes;
use crate::learn::quantize::Sums;
use crate::simd::math::precise_ln;

/// Setting one category apart costs at most this share of its gain, so any two can always be separated in the end.
pub(crate) const MOST_COST: f64 = 63.0 / 64.0;

/// A greater count goes on as its logarithm, before it can overflow.
pub(crate) const MOST_SUBSETS: f64 = 1e300;

#[derive(Clone, Copy)]
struct Category {
    bin: Bin,
    sums: Sums,
    /// Its smoothed gradient per unit of hessian.
    key: f64,
}

/// What the subsets are up against.
pub(super) struct Contest {
    /// The score of the node itself.
    pub parent: f64,
    pub bar: f64,
    /// If given, only one category or one size of subset is tried, at random.
    pub draws: Option<Draws>,
}

/// `children` gives the score of both children, from the sums of the left one.
pub(super) fn best_subset(
    search: &Search,
    Contest { parent, mut bar, draws }: Contest,
    column: usize,
    running: Lanes<&[i64]>,
    children: impl Fn(Sums) -> f64,
) -> Option<Candidate> {
    let Search { criteria, total, .. } = *search;
    let bins = running.rows.len();
    let prior = criteria.category_smoothing * total.hessian as f64 / total.rows as f64;
    let category = |bin: usize| {
        let sums = own_sums(running, bin);
        (sums.rows > 0).then(|| Category {
            bin: bin as Bin,
            sums,
            key: sums.gradient as f64 / (sums.hessian as f64 + prior).max(1.0),
        })
    };
    let mut seen: Vec<Category> = (0..bins).filter_map(category).collect();

    let mut best = None;
    let is_tried = |choice: usize, choices: usize| draws.is_none_or(|draws| draws.below(0, choices) == choice);
    let mut try_set = |set: std::ops::Range<usize>, left: Sums, cost: f64| {
        let children = children(left);
        let most_cost = if set.len() == 1 { (children - parent).max(0.0) * MOST_COST } else { f64::INFINITY };
        let score = children - cost.min(most_cost);
        if score > bar && criteria.allows_sides(left, criteria.counted_rows(left, total), total) {
            (bar, best) = (score, Some((set, left)));
        }
    };
    if seen.len() <= criteria.max_one_hot {
        let tried = seen.iter().enumerate().filter(|&(at, _)| is_tried(at, seen.len()));
        tried.for_each(|(at, category)| try_set(at..at + 1, category.sums, 0.0));
    } else {
        // The best subset is a run from one end of this order.
        seen.sort_by(|a, b| a.key.total_cmp(&b.key));
        let (count, mut from_start, mut from_end) = (seen.len(), Sums::default(), Sums::default());
        let (mut subsets, mut earlier_nats, sizes) = (1.0, 0.0, criteria.max_split_categories.min(count / 2));
        for size in 1..=sizes {
            (from_start, from_end) = (from_start + seen[size - 1].sums, from_end + seen[count - size].sums);
            // The best of very many subsets gains a lot from noise alone.
            subsets *= (count + 1 - size) as f64 / size as f64;
            if subsets > MOST_SUBSETS {
                earlier_nats += precise_ln(std::mem::replace(&mut subsets, 1.0));
            }
            if is_tried(size - 1, sizes) {
                let cost = criteria.cost_per_nat * (earlier_nats + precise_ln(subsets));
                try_set(0..size, from_start, cost);
                try_set(count - size..count, from_end, cost);
            }
        }
    }

    let (set, left) = best?;
    let sides = seen.iter().enumerate().map(|(at, category)| (category.bin, set.contains(&at)));
    Some(criteria.subset_split((bar, column, bins), sides, [left, total]))
}

pub(super) fn own_sums(running: Lanes<&[i64]>, bin: usize) -> Sums {
    running.at(bin) - bin.checked_sub(1).map_or(Sums::default(), |before| running.at(before))
}
