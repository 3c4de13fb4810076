//! The best set of a categorical column's bins under `category_search=grouped`. Missing values always go right.

use super::categorical::{Contest, own_sums};
use super::shape::Shape;
use super::shaped::is_sound;
use super::{Candidate, Search};
use crate::learn::histogram::Lanes;
use crate::learn::quantize::Sums;
use crate::{Bin, BinRule, SplitParams};

#[derive(Clone, Copy)]
struct Category {
    bin: Bin,
    sums: Sums,
    /// What it counts for, by `leaf_rows`.
    rows: i64,
}

/// `shape` fits the two sides.
pub(super) fn best_subset(
    search: &Search,
    settings: &SplitParams,
    shape: &Shape,
    Contest { mut bar, draws, .. }: Contest,
    column: usize,
    running: Lanes<&[i64]>,
) -> Option<Candidate> {
    let Search { criteria, total, .. } = *search;
    let category = |bin: usize| {
        let sums = own_sums(running, bin);
        Category { bin: bin as Bin, sums, rows: criteria.counted_rows(sums, total) }
    };
    let mut categories = Vec::from_iter((0..running.rows.len() - 1).map(category));
    let is_tried = |choice: usize, choices: usize| draws.is_none_or(|draws| draws.below(0, choices) == choice);
    let mut best = None;
    let mut try_set = |set: std::ops::Range<usize>, left: Sums| {
        let (values, score) = shape.children(total, left);
        if is_sound(values, 0.0) && score > bar {
            (bar, best) = (score, Some((set, left)));
        }
    };
    if running.rows.len() <= criteria.max_one_hot {
        for (at, one) in categories.iter().enumerate() {
            if is_tried(at, categories.len()) && criteria.allows_sides(one.sums, one.rows, total) {
                try_set(at..at + 1, one.sums);
            }
        }
    } else {
        let prior = criteria.hessian_in_steps(criteria.category_smoothing);
        let key = |it: &Category| it.sums.gradient as f64 / (it.sums.hessian as f64 + prior).max(1.0);
        categories.retain(|it| it.rows as f64 >= criteria.category_smoothing);
        categories.sort_by(|a, b| key(a).total_cmp(&key(b)));
        let (count, group_rows) = (categories.len(), i64::try_from(settings.category_group_rows).unwrap_or(i64::MAX));
        let sizes = criteria.max_split_categories.min(count.div_ceil(2));
        for from_end in [false, true] {
            let (mut left, mut rows, mut rows_at_last_try) = (Sums::default(), 0, 0);
            for size in 1..=sizes {
                let added = categories[if from_end { count - size } else { size - 1 }];
                (left, rows) = (left + added.sums, rows + added.rows);
                let is_whole = (rows - rows_at_last_try).min(total.rows - rows) >= group_rows;
                if is_whole && criteria.allows_sides(left, rows, total) {
                    rows_at_last_try = rows;
                    if is_tried(size - 1, sizes) {
                        try_set(if from_end { count - size..count } else { 0..size }, left);
                    }
                }
            }
        }
    }
    let (set, left) = best?;
    let rule = BinRule::Among(categories[set].iter().map(|it| it.bin).collect());
    Some(Candidate { score: bar, column, rule, missing_left: false, left })
}
