//! Where a numeric feature's bins end.
//!
//! Zero and the heavy values get a bin each. The stretches of lighter values between them share the other bins in
//! proportion to their rows, and each stretch is cut into about equal counts. A forced bound ends a stretch.

use std::collections::{BTreeSet, BinaryHeap};
use std::ops::Range;

use crate::BinEdges;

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

/// The increasing upper bounds of the bins for `tallies`, which are sorted. The last is infinite. They include
/// the `forced` ones, which increase and are fewer than `max_bins`.
pub(super) fn upper_bounds(
    tallies: &[Tally],
    (forced, edges): (&[f64], BinEdges),
    max_bins: usize,
    min_bin_rows: usize,
) -> Vec<f64> {
    let forced_ends = forced.iter().map(|&bound| tallies.partition_point(|tally| tally.value <= bound));
    let forced_ends = BTreeSet::from_iter(forced_ends.filter(|end| (1..tallies.len()).contains(end)));
    // The other forced bounds make bins in which the sample has nothing.
    let max_bins = max_bins - (forced.len() - forced_ends.len());
    let mut lone = lone_values(tallies, &forced_ends, max_bins, min_bin_rows);
    if !forced.is_empty() && ranges_around(&lone, &forced_ends, tallies.len()).len() > max_bins {
        lone.clear();
    }
    let mut stretches = stretches(tallies, ranges_around(&lone, &forced_ends, tallies.len()));
    share_bins(&mut stretches, max_bins, min_bin_rows);
    let mut ends = Vec::new();
    stretches.iter().for_each(|stretch| cut_evenly(tallies, stretch, min_bin_rows, &mut ends));
    ends.pop();
    ends.retain(|end| !forced_ends.contains(end));
    let chosen = ends.into_iter().map(|end| bound_between(tallies[end - 1].value, tallies[end].value, edges));
    let mut bounds = Vec::from_iter(chosen.chain(forced.iter().copied()).chain([f64::INFINITY]));
    bounds.sort_by(f64::total_cmp);
    bounds
}

/// Gives each bin beyond the stretches' first to the one that is then the most crowded; of two such, to the later.
fn share_bins(stretches: &mut [Stretch], max_bins: usize, min_bin_rows: usize) {
    let claim = |at: usize, stretch: &Stretch| {
        let is_divisible = stretch.bins < stretch.values.len().min(stretch.rows / min_bin_rows);
        // Positive floats order as their bits do.
        is_divisible.then(|| ((stretch.rows as f64 / stretch.bins as f64).to_bits(), at))
    };
    let mut claims = BinaryHeap::from_iter(stretches.iter().enumerate().filter_map(|(at, it)| claim(at, it)));
    for _ in stretches.len()..max_bins {
        let Some((_, at)) = claims.pop() else { break };
        stretches[at].bins += 1;
        claims.extend(claim(at, &stretches[at]));
    }
}

/// The positions of the values that get a bin to themselves.
fn lone_values(
    tallies: &[Tally],
    forced_ends: &BTreeSet<usize>,
    max_bins: usize,
    min_bin_rows: usize,
) -> BTreeSet<usize> {
    let mut lone = BTreeSet::from_iter(tallies.iter().position(|tally| tally.value == 0.0));
    if tallies.len() <= max_bins {
        return lone;
    }
    let mut rows_left: usize = tallies.iter().filter(|tally| tally.value != 0.0).map(|tally| tally.rows).sum();
    // Every other value has a row at least, so no lighter value can pass the test below.
    let lightest = (tallies.len() / max_bins).max(min_bin_rows).max(2);
    let mut heavy: Vec<usize> = (0..tallies.len()).filter(|&at| tallies[at].rows >= lightest).collect();
    heavy.sort_by_key(|&at| std::cmp::Reverse(tallies[at].rows));
    let mut edges = edges_around(&lone, forced_ends, tallies.len());
    for at in heavy.into_iter().filter(|&at| tallies[at].value != 0.0).take(max_bins) {
        if tallies[at].rows.saturating_mul(max_bins - lone.len()) < rows_left {
            break;
        }
        let has_enough = |range: Range<usize>| {
            tallies[range].iter().take(min_bin_rows).map(|it| it.rows).sum::<usize>() >= min_bin_rows
        };
        let fits = edges.len() - 1 + [at, at + 1].iter().filter(|edge| !edges.contains(edge)).count() <= max_bins;
        let before = edges.range(..at).next_back().map(|&start| start..at);
        let after = edges.range(at + 2..).next().map(|&end| at + 1..end);
        if fits && before.into_iter().chain(after).all(has_enough) {
            lone.insert(at);
            edges.extend([at, at + 1]);
            rows_left -= tallies[at].rows;
        }
    }
    lone
}

/// Where `0..len` is cut: at its ends, before and after each of `lone`, and at each of `forced_ends`.
fn edges_around(lone: &BTreeSet<usize>, forced_ends: &BTreeSet<usize>, len: usize) -> BTreeSet<usize> {
    lone.iter().flat_map(|&at| [at, at + 1]).chain(forced_ends.iter().copied()).chain([0, len]).collect()
}

/// The ranges between those edges.
fn ranges_around(lone: &BTreeSet<usize>, forced_ends: &BTreeSet<usize>, len: usize) -> Vec<Range<usize>> {
    Vec::from_iter(edges_around(lone, forced_ends, len)).array_windows().map(|&[start, end]| start..end).collect()
}

fn stretches(tallies: &[Tally], ranges: Vec<Range<usize>>) -> Vec<Stretch> {
    let stretch = |values: Range<usize>| Stretch {
        rows: tallies[values.clone()].iter().map(|tally| tally.rows).sum(),
        values,
        bins: 1,
    };
    ranges.into_iter().map(stretch).collect()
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

/// The greatest `f64` that rounds to an `f32` below `threshold`.
pub(crate) fn greatest_below_f32(threshold: f32) -> f64 {
    // Infinity is rounded to as if it were the next power of two.
    const OVERFLOW: f64 = 2.0 * (1u128 << 127) as f64;
    let finite = |value: f32| f64::from(value).clamp(-OVERFLOW, OVERFLOW);
    let halfway = (finite(threshold.next_down()) + finite(threshold)) / 2.0;
    if (halfway as f32) < threshold { halfway } else { halfway.next_down() }
}

/// A bound in `low..high`.
fn bound_between(low: f64, high: f64, edges: BinEdges) -> f64 {
    let preferred = match (low, high) {
        _ if edges == BinEdges::F32Next => greatest_below_f32(high as f32),
        _ if edges == BinEdges::F32Midway => {
            greatest_below_f32((low.midpoint(high) as f32).max((low as f32).next_up()))
        }
        (0.0, _) => 0.0,
        (_, 0.0) => -f64::MIN_POSITIVE,
        (_, f64::INFINITY) => f64::MAX,
        _ => low.midpoint(high),
    };
    if (low..high).contains(&preferred) { preferred } else { low }
}
