//! Which pairs of a query's documents are compared. A pair is two ranks, the upper first, with different labels.

use super::ranking::Ranking;
use crate::Result;
use crate::base::buffer::try_collect;
use crate::base::random::Draws;

/// Every pair with a member among the first `truncation` ranks. The gradient kernel covers these a vector at a time.
pub(super) fn top_pairs(ranking: &Ranking, truncation: usize) -> impl Iterator<Item = (usize, usize)> {
    let all = (0..truncation).flat_map(|upper| (upper + 1..ranking.len()).map(move |lower| (upper, lower)));
    all.filter(|&(upper, lower)| ranking.at(upper, 0).label != ranking.at(lower, 0).label)
}

/// Has each document draw `partners` partners, uniformly from those with another label. Who meets whom depends on
/// the labels and the draws, not on the scores.
pub(super) fn draw_pairs(
    ranking: &Ranking,
    partners: usize,
    draws: Draws,
    mut visit: impl FnMut(usize, usize),
) -> Result<()> {
    // (label, index, rank); labels are not negative, so their bits order them.
    let key = |(rank, index)| (ranking.at(rank, 0).label.abs().to_bits(), index, rank);
    let mut by_label = try_collect(ranking.order().enumerate().map(key))?;
    by_label.sort_unstable();
    let mut start = 0;
    for peers in by_label.chunk_by(|a, b| a.0 == b.0).filter(|peers| peers.len() < by_label.len()) {
        for &(_, index, rank) in peers {
            for turn in 0..partners {
                let other = draws.below((index * partners + turn) as u64, by_label.len() - peers.len());
                let (.., partner) = by_label[if other < start { other } else { other + peers.len() }];
                visit(rank.min(partner), rank.max(partner));
            }
        }
        start += peers.len();
    }
    Ok(())
}
