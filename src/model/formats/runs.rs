//! Any split as plain comparisons, for targets that score `f32` and know neither our readings nor sets.
//!
//! The `f32` values, in order, fall into runs that go to one child and the other by turns. A threshold makes two runs.
//! The categories {1, 2, 5}, read with the fraction dropped, make five:
//!
//! ```text
//!   right   |   left   |  right  | left |  right
//!           1          3         5      6
//! ```

use std::ops::Range;

use crate::model::split::ZERO_BAND;
use crate::{Reading, Split};

pub(super) struct Runs {
    pub feature: usize,
    /// The greatest value of each run but the last. After an end of infinity comes a run for missing values alone.
    pub ends: Vec<f32>,
    /// The node that each run goes to.
    pub children: Vec<usize>,
    /// The node that missing values go to.
    pub missing: usize,
}

impl Runs {
    /// At least two runs. The split itself says which of the possible ends are real, so no rule is restated here.
    pub fn of(split: &Split) -> Self {
        let goes_left = |value: f32| split.goes_left(value.into());
        let band = (split.reading == Reading::ZeroAsMissing).then_some([-ZERO_BAND, ZERO_BAND]);
        let codes = split.rule.codes().unwrap_or_default().iter().flat_map(|code| code - 1..=code + 1);
        let landmarks =
            band.into_iter().flatten().chain(split.rule.greatest_left()).chain(codes.map(|code| code as f64));
        let mut ends: Vec<f32> = landmarks
            .flat_map(|landmark| [landmark as f32, (landmark as f32).next_down()])
            .filter(|&end| goes_left(end) != goes_left(end.next_up()))
            .collect();
        ends.sort_unstable_by(f32::total_cmp);
        ends.dedup();
        if ends.is_empty() {
            ends.push(f32::INFINITY);
        }
        let first = usize::from(!goes_left(f32::NEG_INFINITY));
        let children = (0..=ends.len()).map(|run| split.children[(first + run) % 2]).collect();
        Self { feature: split.feature, ends, children, missing: split.children[usize::from(!split.missing_left)] }
    }

    /// The run that holds `value`.
    pub fn run_of(&self, value: f32) -> usize {
        self.ends.partition_point(|&end| end < value)
    }

    /// One step of a binary search among two or more runs.
    pub fn halve(&self, runs: Range<usize>) -> Comparison {
        let middle = runs.start + runs.len() / 2;
        let (low, high) = (runs.start..middle, middle..runs.end);
        Comparison { at_most: self.ends[middle - 1], missing_low: self.leads_to_missing(low.clone()), low, high }
    }

    /// Whether one of `runs` goes where missing values do.
    pub fn leads_to_missing(&self, runs: Range<usize>) -> bool {
        self.children[runs].contains(&self.missing)
    }
}

/// Values of at most `at_most` are in the `low` runs, and the others in the `high` ones.
pub(super) struct Comparison {
    pub at_most: f32,
    pub missing_low: bool,
    pub low: Range<usize>,
    pub high: Range<usize>,
}
