//! The best set of a categorical column's bins to send left. The bin of missing values is one more category.

use super::{Candidate, Search, left_is_heavier};
use crate::learn::histogram::Lanes;
use crate::learn::quantize::Sums;
use crate::{BinRule, BinSet};

/// Setting one category apart costs at most this share of its gain, so any two can always be separated in the end.
const MOST_COST: f64 = 63.0 / 64.0;

#[derive(Clone, Copy)]
struct Category {
    bin: u8,
    sums: Sums,
    /// Its smoothed gradient per unit of hessian.
    key: f64,
}

pub(super) fn best_subset(search: &Search, column: usize, running: Lanes<&[i64]>) -> Option<Candidate> {
    let Search { criteria, total, .. } = *search;
    let bins = running.rows.len();
    let prior = criteria.category_smoothing * total.hessian as f64 / total.rows as f64;
    let own_sums =
        |bin: usize| running.at(bin) - bin.checked_sub(1).map_or(Sums::default(), |before| running.at(before));
    let category = |bin: usize| {
        let sums = own_sums(bin);
        (sums.rows > 0).then(|| Category {
            bin: bin as u8,
            sums,
            key: sums.gradient as f64 / (sums.hessian as f64 + prior).max(1.0),
        })
    };
    let mut seen: Vec<Category> = (0..bins).filter_map(category).collect();

    let parent = criteria.score(total);
    let (mut bar, mut best) = (search.bar, None);
    let mut try_set = |set: std::ops::Range<usize>, left: Sums, cost: f64| {
        let children = criteria.score(left) + criteria.score(total - left);
        let most_cost = if set.len() == 1 { (children - parent).max(0.0) * MOST_COST } else { f64::INFINITY };
        let score = children - cost.min(most_cost);
        if score > bar && criteria.allows_leaf(left) && criteria.allows_leaf(total - left) {
            (bar, best) = (score, Some((set, left)));
        }
    };
    if seen.len() <= criteria.max_one_hot {
        seen.iter().enumerate().for_each(|(at, category)| try_set(at..at + 1, category.sums, 0.0));
    } else {
        // The best subset is a run from one end of this order.
        seen.sort_by(|a, b| a.key.total_cmp(&b.key));
        let (count, mut from_start, mut from_end) = (seen.len(), Sums::default(), Sums::default());
        let mut subsets = 1.0;
        for size in 1..=criteria.max_split_categories.min(count / 2) {
            (from_start, from_end) = (from_start + seen[size - 1].sums, from_end + seen[count - size].sums);
            // The best of very many subsets gains a lot from noise alone.
            subsets *= (count + 1 - size) as f64 / size as f64;
            let cost = criteria.cost_per_nat * libm::log(subsets);
            try_set(0..size, from_start, cost);
            try_set(count - size..count, from_end, cost);
        }
    }

    let (set, left) = best?;
    let mut left_bins = if left_is_heavier(left, total) { BinSet::up_to((bins - 1) as u8) } else { BinSet::default() };
    seen.iter().enumerate().for_each(|(at, category)| left_bins.set(category.bin, set.contains(&at)));
    Some(Candidate {
        score: bar,
        column,
        rule: BinRule::Among(left_bins),
        missing_left: left_bins.contains((bins - 1) as u8),
        left,
    })
}
