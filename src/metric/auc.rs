//! The area under the ROC curve.

use rayon::slice::ParallelSliceMut;

use crate::base::workers::Workers;
use crate::dataset::Targets;

/// The bits of a row's score, label and weight.
pub(super) type SortKey = (i64, u32, u32);

/// The weighted chance that a positive row outscores a negative one. A label between 0 and 1 is partly each.
pub(super) fn area(scores: &[f64], targets: &Targets, rows: &mut Vec<SortKey>, workers: &Workers) -> f64 {
    let labels: &[f32] = &targets.labels;
    // Sorting by label and weight too fixes the order of the sums below, whatever the order of the rows.
    let key = |(row, &score): (usize, &f64)| {
        (ordered_bits(score), labels[row].to_bits(), (targets.weight(row) as f32).to_bits())
    };
    rows.clear();
    rows.extend(scores.iter().enumerate().map(key));
    if workers.count() > 1 {
        workers.enter(|| rows.par_sort_unstable());
    } else {
        rows.sort_unstable();
    }
    let (mut positives, mut negatives, mut wins) = (0.0, 0.0, 0.0);
    for tied in rows.chunk_by(|a, b| a.0 == b.0) {
        let (mut tied_positives, mut tied_negatives) = (0.0, 0.0);
        for &(_, label, weight) in tied {
            let [label, weight] = [label, weight].map(|bits| f64::from(f32::from_bits(bits)));
            tied_positives += weight * label;
            tied_negatives += weight * (1.0 - label);
        }
        wins += tied_positives * (negatives + tied_negatives / 2.0);
        positives += tied_positives;
        negatives += tied_negatives;
    }
    if positives > 0.0 && negatives > 0.0 { wins / (positives * negatives) } else { 0.5 }
}

/// An integer that sorts as `score` does, the same for both zeros.
fn ordered_bits(score: f64) -> i64 {
    let magnitude = score.abs().to_bits() as i64;
    if score < 0.0 { -magnitude } else { magnitude }
}
