//! Where a numeric feature's bins end.
//!
//! Zero and the heavy values get a bin each. The stretches of lighter values between them share the other bins in
//! proportion to their rows, and each stretch is cut into about equal counts.

use std::collections::BTreeSet;
use std::ops::Range;

/// A distinct value of the sample and how often it occurs.
#[derive(Clone, Copy)]
pub(super) struct Tally {
    pub value: f64,
    pub rows: usize,
}

/// Neighbouring distinct values that are cut into `bins` bins.
struct Stretch {
    values: Range<usize>,
    rows: usize,
    bins: usize,
}

/// The increasing upper bounds of the bins for `tallies`, which are sorted. The last is infinite.
pub(super) fn upper_bounds(tallies: &[Tally], max_bins: usize, min_bin_rows: usize) -> Vec<f64> {
    let mut stretches = stretches(tallies, &lone_values(tallies, max_bins, min_bin_rows));
    for _ in stretches.len()..max_bins {
        let divisible = stretches.iter_mut().filter(|it| it.bins < it.values.len().min(it.rows / min_bin_rows));
        let crowding = |stretch: &Stretch| stretch.rows as f64 / stretch.bins as f64;
        let Some(most_crowded) = divisible.max_by(|a, b| crowding(a).total_cmp(&crowding(b))) else { break };
        most_crowded.bins += 1;
    }
    let mut ends = Vec::new();
    stretches.iter().for_each(|stretch| cut_evenly(tallies, stretch, min_bin_rows, &mut ends));
    ends.pop();
    let inner = ends.into_iter().map(|end| bound_between(tallies[end - 1].value, tallies[end].value));
    inner.chain([f64::INFINITY]).collect()
}

/// The positions of the values that get a bin to themselves.
fn lone_values(tallies: &[Tally], max_bins: usize, min_bin_rows: usize) -> BTreeSet<usize> {
    let mut lone = BTreeSet::from_iter(tallies.iter().position(|tally| tally.value == 0.0));
    if tallies.len() <= max_bins {
        return lone;
    }
    let mut rows_left: usize = tallies.iter().filter(|tally| tally.value != 0.0).map(|tally| tally.rows).sum();
    // Every other value has a row at least, so no lighter value can pass the test below.
    let lightest = (tallies.len() / max_bins).max(min_bin_rows).max(2);
    let mut heavy: Vec<usize> = (0..tallies.len()).filter(|&at| tallies[at].rows >= lightest).collect();
    heavy.sort_by_key(|&at| std::cmp::Reverse(tallies[at].rows));
    for at in heavy.into_iter().filter(|&at| tallies[at].value != 0.0).take(max_bins) {
        if tallies[at].rows.saturating_mul(max_bins - lone.len()) < rows_left {
            break;
        }
        lone.insert(at);
        let ranges = ranges_around(&lone, tallies.len());
        let has_enough = |range: &Range<usize>| {
            tallies[range.clone()].iter().take(min_bin_rows).map(|it| it.rows).sum::<usize>() >= min_bin_rows
        };
        let beside = |range: &&Range<usize>| range.end == at || range.start == at + 1;
        if ranges.len() <= max_bins && ranges.iter().filter(beside).all(has_enough) {
            rows_left -= tallies[at].rows;
        } else {
            lone.remove(&at);
        }
    }
    lone
}

/// `0..len`, cut before and after each of `lone`.
fn ranges_around(lone: &BTreeSet<usize>, len: usize) -> Vec<Range<usize>> {
    let edges: Vec<usize> = [0].into_iter().chain(lone.iter().flat_map(|&at| [at, at + 1])).chain([len]).collect();
    edges.array_windows().map(|&[start, end]| start..end).filter(|range| !range.is_empty()).collect()
}

fn stretches(tallies: &[Tally], lone: &BTreeSet<usize>) -> Vec<Stretch> {
    let stretch = |values: Range<usize>| Stretch {
        rows: tallies[values.clone()].iter().map(|tally| tally.rows).sum(),
        values,
        bins: 1,
    };
    ranges_around(lone, tallies.len()).into_iter().map(stretch).collect()
}

/// Appends the position at which each bin of `stretch` ends.
fn cut_evenly(tallies: &[Tally], stretch: &Stretch, min_bin_rows: usize, ends: &mut Vec<usize>) {
    let (mut rows_left, mut bins_left, mut rows_in_bin) = (stretch.rows, stretch.bins, 0);
    for next in stretch.values.start + 1..stretch.values.end {
        rows_in_bin += tallies[next - 1].rows;
        // Taking the next value would overshoot the fair share by more than stopping here falls short of it.
        let full = (2 * rows_in_bin as u128 + tallies[next].rows as u128) * bins_left as u128 >= 2 * rows_left as u128;
        let a_bin_each = stretch.values.end - next < bins_left;
        if (full || a_bin_each) && bins_left > 1 && rows_in_bin.min(rows_left - rows_in_bin) >= min_bin_rows {
            ends.push(next);
            (rows_left, bins_left, rows_in_bin) = (rows_left - rows_in_bin, bins_left - 1, 0);
        }
    }
    ends.push(stretch.values.end);
}

/// A bound in `low..high`: the midpoint, except that zero's bin takes in no other value.
fn bound_between(low: f64, high: f64) -> f64 {
    let preferred = match (low, high) {
        (0.0, _) => 0.0,
        (_, 0.0) => -f64::MIN_POSITIVE,
        (_, f64::INFINITY) => f64::MAX,
        _ => low.midpoint(high),
    };
    if (low..high).contains(&preferred) { preferred } else { low }
}
