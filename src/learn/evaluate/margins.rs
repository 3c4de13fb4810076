//! The histograms of the two tracks in a pair, from that of all their combinations.

use crate::binning::schema::Schema;
use crate::dataset::Track;
use crate::learn::histogram::{self, Lanes};

/// The running sums of the high and the low digit of a `pair`, from its own.
#[inline(always)]
pub(super) fn margins(schema: &Schema, pair: &[(Track, usize); 2], running: Lanes<&[i64]>) -> [Vec<i64>; 2] {
    let ([high_bins, low_bins], base) = (pair.each_ref().map(|(track, _)| track.bin_count(schema)), pair[1].1);
    let (mut high, mut low) = (Vec::with_capacity(3 * high_bins), vec![0; 3 * low_bins]);
    for (lane, low) in [running.gradients, running.hessians, running.rows].into_iter().zip(low.chunks_mut(low_bins)) {
        // The codes of one high digit run on from the total of those before.
        let (total, end, mut head_starts) = (lane[lane.len() - 1], high.len() + high_bins, 0_i64);
        for codes in lane.chunks_exact(base) {
            histogram::add(low, codes);
            high.push(codes[base - 1]);
            head_starts = head_starts.wrapping_add(codes[base - 1]);
        }
        low[..base].iter_mut().for_each(|sum| *sum = sum.wrapping_sub(head_starts).wrapping_add(total));
        low[base..].fill(total);
        high.resize(end, total);
    }
    [high, low]
}
