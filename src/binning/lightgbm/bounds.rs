//! Where LightGBM ends a numeric feature's bins.

use crate::binning::cuts::Tally;
use crate::binning::missing::ZERO_BAND;

pub(super) fn rows_in(tallies: &[Tally]) -> usize {
    tallies.iter().map(|tally| tally.rows).sum()
}

/// The increasing upper bounds of at most `budget` bins. The last is infinite.
pub(super) fn choose(tallies: &[Tally], budget: usize, min_rows: usize, forced: &[f64]) -> Vec<f64> {
    let negatives = &tallies[..tallies.partition_point(|tally| tally.value < 0.0)];
    let positives = &tallies[tallies.partition_point(|tally| tally.value <= 0.0)..];
    let mut bounds = Vec::new();
    if !forced.is_empty() {
        let (below, above) =
            (!negatives.is_empty(), if budget == 2 { negatives.is_empty() } else { !positives.is_empty() });
        bounds.extend([(below, -ZERO_BAND), (above, ZERO_BAND)].iter().filter(|it| it.0 && budget > 1).map(|it| it.1));
        bounds.extend(forced.iter().filter(|bound| bound.abs() > ZERO_BAND).take(budget - 1 - bounds.len()));
        return between_fixed(tallies, bounds, budget, min_rows);
    }
    if !negatives.is_empty() && budget > 1 {
        let share = rows_in(negatives) as f64 / (rows_in(negatives) + rows_in(positives)) as f64;
        bounds = cuts(negatives, ((share * (budget - 1) as f64) as usize).max(1), min_rows);
        bounds.push(-ZERO_BAND);
    }
    let left = (budget - 1).saturating_sub(bounds.len());
    if !positives.is_empty() && left > 0 {
        bounds.push(ZERO_BAND);
        bounds.extend(cuts(positives, left, min_rows));
    }
    finish(bounds)
}

/// Shares the spare bins among the stretches that the `fixed` bounds leave, by their rows.
fn between_fixed(mut tallies: &[Tally], mut fixed: Vec<f64>, budget: usize, min_rows: usize) -> Vec<f64> {
    fixed.sort_by(f64::total_cmp);
    let (spare, total, mut added) = (budget - 1 - fixed.len(), rows_in(tallies), Vec::new());
    for &end in fixed.iter().chain(&[f64::INFINITY]) {
        let stretch = tallies.split_off(..tallies.partition_point(|tally| tally.value < end)).unwrap_or_default();
        let (due, left) = ((rows_in(stretch) as f64 * spare as f64 / total as f64).round(), spare - added.len());
        added.extend(cuts(stretch, 1 + if end.is_finite() { left.min(due as usize) } else { left }, min_rows));
    }
    finish([fixed, added].concat())
}

fn finish(mut bounds: Vec<f64>) -> Vec<f64> {
    bounds.push(f64::INFINITY);
    bounds.sort_by(f64::total_cmp);
    bounds.dedup();
    bounds
}

/// The bounds between at most `budget` bins for `tallies`.
fn cuts(tallies: &[Tally], budget: usize, min_rows: usize) -> Vec<f64> {
    let ends =
        if tallies.len() <= budget { ends_of_few(tallies, min_rows) } else { ends_of_many(tallies, budget, min_rows) };
    let above_middle = |end: usize| ((tallies[end - 1].value + tallies[end].value) / 2.0).next_up();
    let mut bounds = Vec::from_iter(ends.into_iter().map(above_middle));
    bounds.dedup_by(|later, kept| *later <= kept.next_up());
    bounds
}

fn ends_of_few(tallies: &[Tally], min_rows: usize) -> Vec<usize> {
    let mut held = 0;
    let is_full = |&end: &usize| {
        held += tallies[end - 1].rows;
        (held >= min_rows).then(|| held = 0).is_some()
    };
    (1..tallies.len()).filter(is_full).collect()
}

/// A heavy value, one with a bin's worth of rows, ends its bin. The light ones share the other bins evenly.
fn ends_of_many(tallies: &[Tally], budget: usize, min_rows: usize) -> Vec<usize> {
    let total = rows_in(tallies);
    let budget = budget.min(total / min_rows.max(1)).max(1);
    let least_heavy = total.div_ceil(budget);
    let is_heavy = |tally: &Tally| tally.rows >= least_heavy;
    let heavy = || tallies.iter().filter(|tally| is_heavy(tally));
    let mut light_rows = total - heavy().map(|tally| tally.rows).sum::<usize>();
    let mut light_bins = budget as f64 - heavy().count() as f64;
    let (mut target, mut held, mut ends) = (light_rows as f64 / light_bins, 0, Vec::new());
    for (end, [last, next]) in (1..).zip(tallies.array_windows()) {
        held += last.rows;
        light_rows -= if is_heavy(last) { 0 } else { last.rows };
        if is_heavy(last) || held as f64 >= target || is_heavy(next) && held as f64 >= (target / 2.0).max(1.0) {
            if ends.len() + 1 >= budget {
                break;
            }
            ends.push(end);
            held = 0;
            if !is_heavy(last) {
                light_bins -= 1.0;
                target = light_rows as f64 / light_bins;
            }
        }
    }
    ends
}
