//! Metrics of how scores order the rows of two classes. A label between 0 and 1 is partly each.

use crate::base::workers::Workers;
use crate::collective::Group;

/// The bits of a row's score, label and weight.
pub(super) type SortKey = (i64, u32, u32);

/// Rows in rising order of score.
pub(super) struct Curve<'a>(&'a [SortKey]);

/// The weights of the rows that have one score.
struct Tie {
    positives: f64,
    negatives: f64,
    rows: usize,
}

impl<'a> Curve<'a> {
    /// Sorts `rows` of score, label and weight in `keys`, which has room for them. Each worker of the `group` gets
    /// all their rows.
    pub fn new(
        rows: impl Iterator<Item = [f64; 3]>,
        keys: &'a mut Vec<SortKey>,
        workers: &Workers,
        group: &Group,
    ) -> Self {
        // Sorting by label and weight too fixes the order of the sums below, whatever the order of the rows.
        let key = |[score, label, weight]: [f64; 3]| {
            (ordered_bits(score), (label as f32).to_bits(), (weight as f32).to_bits())
        };
        keys.clear();
        keys.extend(rows.filter(|&[_, _, weight]| weight > 0.0).map(key));
        group.pool(keys);
        if workers.count() > 1 {
            workers.sort(keys);
        } else {
            keys.sort_unstable();
        }
        Self(keys)
    }

    fn ties(&self) -> impl DoubleEndedIterator<Item = Tie> {
        self.0.chunk_by(|a, b| a.0 == b.0).map(|tied| {
            let mut tie = Tie { positives: 0.0, negatives: 0.0, rows: tied.len() };
            for &(_, label, weight) in tied {
                let [label, weight] = [label, weight].map(|bits| f64::from(f32::from_bits(bits)));
                tie.positives += weight * label;
                tie.negatives += weight * (1.0 - label);
            }
            tie
        })
    }

    /// The weighted chance that a positive row outscores a negative one; `None` without both.
    pub fn roc_area(&self) -> Option<f64> {
        let (mut positives, mut negatives, mut wins) = (0.0, 0.0, 0.0);
        for tie in self.ties() {
            wins += tie.positives * (negatives + tie.negatives / 2.0);
            positives += tie.positives;
            negatives += tie.negatives;
        }
        (positives > 0.0 && negatives > 0.0).then(|| wins / (positives * negatives))
    }

    /// The mean, over the positives, of `precision(tie, positives above it, weight above it)`; 0 without any.
    fn mean_precision(&self, precision: impl Fn(&Tie, f64, f64) -> f64) -> f64 {
        let (mut positives, mut weight, mut sum) = (0.0, 0.0, 0.0);
        for tie in self.ties().rev() {
            if tie.positives > 0.0 {
                sum += tie.positives * precision(&tie, positives, weight);
            }
            positives += tie.positives;
            weight += tie.positives + tie.negatives;
        }
        if positives > 0.0 { sum / positives } else { 0.0 }
    }

    pub fn average_precision(&self) -> f64 {
        self.mean_precision(|tie, positives, weight| {
            (positives + tie.positives) / (weight + tie.positives + tie.negatives)
        })
    }

    /// Takes each tie's rows to come evenly mixed, and integrates the precision over them.
    pub fn precision_area(&self) -> f64 {
        self.mean_precision(|tie, positives, weight| {
            let added = tie.positives + tie.negatives;
            let own = tie.positives / added;
            if weight > 0.0 { own + (positives - own * weight) / added * libm::log1p(added / weight) } else { own }
        })
    }

    /// The approximate median significance of the top `share` of the rows, with all that tie with them; without a
    /// share, of the top that has the most.
    pub fn significance(&self, share: Option<f64>) -> f64 {
        /// Added to the background, as in the Higgs challenge that defined the measure.
        const REGULARISER: f64 = 10.0;
        let (mut signal, mut background, mut rows, mut best) = (0.0, REGULARISER, 0, 0.0);
        for tie in self.ties().rev() {
            (signal, background, rows) = (signal + tie.positives, background + tie.negatives, rows + tie.rows);
            let value = (2.0 * ((signal + background) * libm::log1p(signal / background) - signal)).max(0.0).sqrt();
            if share.is_some_and(|share| rows >= (share * self.0.len() as f64) as usize) {
                return value;
            }
            best = value.max(best);
        }
        best
    }
}

/// An integer that sorts as `score` does, the same for both zeros.
fn ordered_bits(score: f64) -> i64 {
    let magnitude = score.abs().to_bits() as i64;
    if score < 0.0 { -magnitude } else { magnitude }
}
