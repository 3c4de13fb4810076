//! One query's documents in the order of their scores, laid out for the pair loops.

use bytemuck::{Pod, Zeroable};

use super::debias::Ratios;
use super::settings::RankSettings;
use crate::base::buffer::try_refill;
use crate::simd::math::exp;
use crate::{Objective, Result};

/// The same on every instruction set, as it fixes the order of the sums.
pub(crate) const LANES: usize = 16;
pub(super) type Lanes = [f32; LANES];

/// One query's documents, in their given order.
#[derive(Default)]
pub(super) struct Documents {
    pub scores: Vec<f64>,
    pub labels: Vec<f32>,
    /// From [`RankSettings::shares`].
    pub shares: Vec<f32>,
    /// Empty without debiasing.
    pub positions: Vec<usize>,
}

/// What the pair loops read of [`LANES`] neighbouring ranks.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct Chunk {
    /// Less the query's best score.
    pub score: Lanes,
    pub exp_score: Lanes,
    pub label: Lanes,
    pub share: Lanes,
    /// Swapping two documents changes the metric by the difference of their shares times that of their discounts.
    /// For MAP the discounts depend on the upper one's label, which is the index here.
    pub discount: [Lanes; 2],
    /// The reciprocals of the position's ratios t+ and t-, or 0 if it is not corrected.
    pub per_clicked: Lanes,
    pub per_unclicked: Lanes,
}

/// One rank of a [`Chunk`].
#[derive(Clone, Copy)]
pub(super) struct Ranked {
    pub score: f32,
    pub label: f32,
    pub share: f32,
    pub discount: f32,
    pub per_clicked: f32,
    pub per_unclicked: f32,
}

impl Chunk {
    #[inline(always)]
    pub fn at(&self, lane: usize, discounts: usize) -> Ranked {
        Ranked {
            score: self.score[lane],
            label: self.label[lane],
            share: self.share[lane],
            discount: self.discount[discounts][lane],
            per_clicked: self.per_clicked[lane],
            per_unclicked: self.per_unclicked[lane],
        }
    }
}

#[derive(Default)]
pub(super) struct Ranking {
    /// For each rank, the bits of the distance from the best score above the document's index.
    keys: Vec<u64>,
    pub chunks: Vec<Chunk>,
    /// What every pair's delta has on top of the metric's change: 1 for the pairwise objective, which has no metric.
    pub flat_delta: f32,
    discounts_follow_label: bool,
}

impl Ranking {
    /// Ranks by falling score, compared as 32-bit distances from the best. Ties keep the given order.
    #[inline(always)]
    pub fn rank(&mut self, documents: &Documents, settings: &RankSettings, ratios: Option<Ratios>) -> Result<()> {
        let best = documents.scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        // Capped so that no gap between two scores can overflow a product.
        let distance = |score: f64| (best - score).abs().min(1e30) as f32;
        let key = |(&score, index): (&f64, u64)| u64::from(distance(score).to_bits()) << 32 | index;
        try_refill(&mut self.keys, documents.scores.len(), documents.scores.iter().zip(0..).map(key))?;
        self.keys.sort_unstable();

        let chunks = self.keys.len().div_ceil(LANES);
        try_refill(&mut self.chunks, chunks, std::iter::repeat_n(Chunk::zeroed(), chunks))?;
        for ((chunk, keys), discounts) in
            self.chunks.iter_mut().zip(self.keys.chunks(LANES)).zip(settings.discounts.chunks(LANES))
        {
            for (lane, (&key, &discount)) in keys.iter().zip(discounts).enumerate() {
                let index = key as u32 as usize;
                chunk.score[lane] = -f32::from_bits((key >> 32) as u32);
                (chunk.label[lane], chunk.share[lane]) = (documents.labels[index], documents.shares[index]);
                chunk.discount[0][lane] = discount as f32;
                if let Some(ratios) = ratios {
                    [chunk.per_clicked[lane], chunk.per_unclicked[lane]] =
                        ratios.reciprocals(documents.positions[index]);
                }
            }
            for lane in 0..LANES {
                chunk.exp_score[lane] = exp(chunk.score[lane]);
            }
        }
        self.flat_delta = f32::from(settings.params.objective == Objective::RankPairwise);
        self.discounts_follow_label = settings.params.objective == Objective::RankMap;
        if self.discounts_follow_label {
            self.discount_for_map(&documents.labels);
        }
        Ok(())
    }

    /// Moving a relevant document from one rank to another changes its own precision and that of each relevant one
    /// between. Both changes are differences of a function of the rank, which serves as the discount.
    fn discount_for_map(&mut self, labels: &[f32]) {
        let ranked_labels = self.keys.iter().map(|&key| labels[key as u32 as usize]);
        for (rank, (relevant, reciprocal_ranks)) in map_prefix_sums(ranked_labels).enumerate() {
            let discount = |joining: f64| ((relevant + joining) / (rank + 1) as f64 - reciprocal_ranks) as f32;
            let [if_irrelevant, if_relevant] = &mut self.chunks[rank / LANES].discount;
            (if_irrelevant[rank % LANES], if_relevant[rank % LANES]) = (discount(1.0), discount(0.0));
        }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.keys.len()
    }

    /// The index of the document at each rank.
    #[inline(always)]
    pub fn order(&self) -> impl ExactSizeIterator<Item = usize> {
        self.keys.iter().map(|&key| key as u32 as usize)
    }

    /// The best score less the worst.
    #[inline(always)]
    pub fn score_range(&self) -> f32 {
        self.keys.last().map_or(0.0, |key| f32::from_bits((key >> 32) as u32))
    }

    /// Which discounts apply to the pairs whose upper document is at `rank`.
    #[inline(always)]
    pub fn discounts_below(&self, rank: usize) -> usize {
        usize::from(self.discounts_follow_label && self.at(rank, 0).label > 0.0)
    }

    #[inline(always)]
    pub fn at(&self, rank: usize, discounts: usize) -> Ranked {
        self.chunks[rank / LANES].at(rank % LANES, discounts)
    }

    /// The documents at two ranks, the upper first.
    #[inline(always)]
    pub fn pair(&self, upper: usize, lower: usize) -> (Ranked, Ranked) {
        let discounts = self.discounts_below(upper);
        (self.at(upper, discounts), self.at(lower, discounts))
    }
}

/// By how much the metric changes if two documents swap ranks.
#[inline(always)]
pub(super) fn delta(upper: Ranked, lower: Ranked, flat_delta: f32) -> f32 {
    let change = ((upper.share - lower.share) * (upper.discount - lower.discount)).abs() + flat_delta;
    if upper.label == lower.label { 0.0 } else { change }
}

/// For each rank of a ranking, the number of relevant documents up to it, and the sum of their reciprocal ranks.
/// A document is relevant if its label is above 0.
pub fn map_prefix_sums(ranked_labels: impl IntoIterator<Item = f32>) -> impl Iterator<Item = (f64, f64)> {
    ranked_labels.into_iter().enumerate().scan((0.0, 0.0), |sums, (rank, label)| {
        if label > 0.0 {
            *sums = (sums.0 + 1.0, sums.1 + 1.0 / (rank + 1) as f64);
        }
        Some(*sums)
    })
}
