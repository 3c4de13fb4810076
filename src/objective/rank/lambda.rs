//! The LambdaRank kernel: one query's gradients from its pairs.
//!
//! Under `topk`, each of the first ranks meets all the ranks below it, a chunk at a time. A pair's odds are the
//! ratio of two per-document exponentials, so the loop has one division and no `exp`.

use bytemuck::Zeroable;

use super::debias::Ratios;
use super::pairs::{draw_pairs, top_pairs};
use super::ranking::{Documents, LANES, Lanes, Ranked, Ranking, delta};
use super::settings::RankSettings;
use crate::base::buffer::{try_collect, try_refill};
use crate::base::random::Draws;
use crate::simd::Isa;
use crate::simd::math::{exp, greater, lesser, ln_1p, log2_1p_over};
use crate::{GradientPair, Link, PairMethod, Result};

/// Over a wider range of scores, the per-document exponentials could underflow.
pub(crate) const WIDEST_FOR_RATIOS: f32 = 60.0;

/// What the pairs add up to, for one document (`f32`) or a chunk of them (`Lanes`).
#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
pub(super) struct Totals<T> {
    pub gradient: T,
    pub hessian: T,
    /// The costs of the pairs in which it has the better label, and the worse, each less the partner's bias.
    pub clicked_cost: T,
    pub unclicked_cost: T,
}

/// One thread's working memory.
#[derive(Default)]
pub(super) struct Lambdas {
    pub ranking: Ranking,
    totals: Vec<Totals<Lanes>>,
    /// The factors that make the totals into gradients and hessians.
    factors: GradientPair,
}

/// A pair's delta is divided by `gap * slope + offset`.
#[derive(Clone, Copy)]
struct Weighting {
    slope: f32,
    offset: f32,
    flat_delta: f32,
}

impl Lambdas {
    /// Ranks `documents` and sums their pairs.
    pub fn compute(
        &mut self,
        isa: Isa,
        documents: &Documents,
        settings: &RankSettings,
        ratios: Option<Ratios>,
        draws: Draws,
    ) -> Result<()> {
        let params = &settings.params;
        let pull = isa.run(
            #[inline(always)]
            || -> Result<f32> {
                self.ranking.rank(documents, settings, ratios)?;
                let chunks = self.ranking.chunks.len();
                try_refill(&mut self.totals, chunks, std::iter::repeat_n(Totals::zeroed(), chunks))?;
                let weighting = self.weighting(settings);
                let truncation = settings.truncation(self.ranking.len());
                Ok(match (params.rank_pairs, ratios.is_some(), self.ranking.score_range() <= WIDEST_FOR_RATIOS) {
                    (PairMethod::Mean, ..) => {
                        self.sum_drawn_pairs(weighting, params.rank_partners, draws)?;
                        0.0
                    }
                    (PairMethod::TopK, false, true) => self.sum_top_pairs::<false, true>(weighting, truncation),
                    (PairMethod::TopK, true, true) => self.sum_top_pairs::<true, true>(weighting, truncation),
                    // Without ratios, debiasing changes nothing.
                    (PairMethod::TopK, _, false) => self.sum_top_pairs::<true, false>(weighting, truncation),
                })
            },
        )?;
        let total = 2.0 * settings.slope * f64::from(pull);
        let factor = match params.rank_pairs {
            PairMethod::TopK if params.rank_query_norm && total > 0.0 => log2_1p_over(total),
            PairMethod::Mean if params.rank_query_norm => 1.0 / params.rank_partners as f64,
            _ => 1.0,
        };
        let factor = factor * settings.slope;
        let hessian = (factor * settings.slope * params.rank_hessian_factor) as f32;
        self.factors = GradientPair { gradient: factor as f32, hessian };
        Ok(())
    }

    #[inline(always)]
    fn weighting(&self, settings: &RankSettings) -> Weighting {
        let is_normed = settings.params.rank_score_norm && self.ranking.score_range() > 0.0;
        let (slope, offset) = if is_normed { (settings.slope.recip() as f32, 0.01) } else { (0.0, 1.0) };
        Weighting { slope, offset, flat_delta: self.ranking.flat_delta }
    }

    /// The sum of the pairs' logistic losses, each with the weight that it had in [`Self::compute`].
    pub fn total(&self, documents: &Documents, settings: &RankSettings, draws: Draws) -> Result<f64> {
        let (weighting, mut total) = (self.weighting(settings), 0.0);
        let scores = try_collect(self.ranking.order().map(|index| documents.scores[index]))?;
        let mut add = |upper_rank: usize, lower_rank: usize| {
            let (upper, lower) = self.ranking.pair(upper_rank, lower_rank);
            // At even odds, a pair pulls with half its weight, and downhill tells which way is right.
            let pull = 2.0 * pair_terms::<true>(weighting, upper, lower, upper.score - lower.score, 1.0)[0].gradient;
            let lead = f64::from(pull.signum()) * (scores[upper_rank] - scores[lower_rank]);
            total += f64::from(pull.abs()) * Link::Softplus.apply_to_one(lead);
        };
        match settings.params.rank_pairs {
            PairMethod::Mean => draw_pairs(&self.ranking, settings.params.rank_partners, draws, add)?,
            PairMethod::TopK => {
                top_pairs(&self.ranking, settings.truncation(scores.len())).for_each(|(upper, lower)| add(upper, lower))
            }
        }
        Ok(total * f64::from(self.factors.gradient) / settings.slope)
    }

    /// Each document's index and totals, from the first rank down.
    pub fn results(&self) -> impl Iterator<Item = (usize, Totals<f32>)> {
        self.ranking.order().enumerate().map(|(rank, index)| {
            let (totals, lane) = (&self.totals[rank / LANES], rank % LANES);
            let (gradient, hessian) =
                (totals.gradient[lane] * self.factors.gradient, totals.hessian[lane] * self.factors.hessian);
            (
                index,
                Totals {
                    gradient,
                    hessian,
                    clicked_cost: totals.clicked_cost[lane],
                    unclicked_cost: totals.unclicked_cost[lane],
                },
            )
        })
    }

    /// Returns the sum of the pairs' pulls.
    #[inline(always)]
    fn sum_top_pairs<const DEBIAS: bool, const BY_RATIO: bool>(
        &mut self,
        weighting: Weighting,
        truncation: usize,
    ) -> f32 {
        let (ranking, len) = (&self.ranking, self.ranking.len() as i32);
        let mut pulls = [0.0; LANES];
        for rank in 0..truncation {
            let discounts = ranking.discounts_below(rank);
            let upper = ranking.at(rank, discounts);
            let per_upper_exp = ranking.chunks[rank / LANES].exp_score[rank % LANES].recip();
            let mut upper_totals = Totals::<Lanes>::zeroed();
            for index in (rank + 1) / LANES..ranking.chunks.len() {
                // Copies, so that the compiler sees that nothing overlaps.
                let (chunk, mut lower_totals) = (&ranking.chunks[index], self.totals[index]);
                for (lane, pull) in pulls.iter_mut().enumerate() {
                    let (lower, lower_rank) = (chunk.at(lane, discounts), (index * LANES) as i32 + lane as i32);
                    let is_below = (lower_rank > rank as i32) & (lower_rank < len);
                    let lower = Ranked { label: if is_below { lower.label } else { upper.label }, ..lower };
                    let gap = (upper.score - lower.score).abs();
                    // Lanes above the upper rank count for nothing, but their odds must not overflow.
                    let odds = if BY_RATIO { lesser(chunk.exp_score[lane] * per_upper_exp, 1.0) } else { exp(-gap) };
                    let [for_upper, for_lower] = pair_terms::<DEBIAS>(weighting, upper, lower, gap, odds);
                    upper_totals.add::<DEBIAS>(lane, for_upper);
                    lower_totals.add::<DEBIAS>(lane, for_lower);
                    *pull += for_upper.gradient.abs();
                }
                self.totals[index] = lower_totals;
            }
            self.totals[rank / LANES].add::<DEBIAS>(rank % LANES, upper_totals.across_lanes());
        }
        sum_lanes(pulls)
    }

    fn sum_drawn_pairs(&mut self, weighting: Weighting, partners: usize, draws: Draws) -> Result<()> {
        draw_pairs(&self.ranking, partners, draws, |upper_rank, lower_rank| {
            let (upper, lower) = self.ranking.pair(upper_rank, lower_rank);
            let gap = upper.score - lower.score;
            let terms = pair_terms::<true>(weighting, upper, lower, gap, exp(-gap));
            for (rank, terms) in [upper_rank, lower_rank].into_iter().zip(terms) {
                self.totals[rank / LANES].add::<true>(rank % LANES, terms);
            }
        })
    }
}

/// What one pair adds to its upper and its lower document. `odds` is e^-`gap`.
#[inline(always)]
fn pair_terms<const DEBIAS: bool>(
    weighting: Weighting,
    upper: Ranked,
    lower: Ranked,
    gap: f32,
    odds: f32,
) -> [Totals<f32>; 2] {
    let in_order = upper.label > lower.label;
    let pick = |if_in_order: f32, if_not: f32| if in_order { if_in_order } else { if_not };
    let divisor = gap * weighting.slope + weighting.offset;
    let per_both = 1.0 / (divisor * (1.0 + odds));
    let weight = delta(upper, lower, weighting.flat_delta) * (1.0 + odds) * per_both;
    let likely = divisor * per_both;
    let unlikely = odds * likely;

    let (per_clicked, per_unclicked) =
        (pick(upper.per_clicked, lower.per_clicked), pick(lower.per_unclicked, upper.per_unclicked));
    let corrected = DEBIAS & (per_clicked > 0.0) & (per_unclicked > 0.0);
    let unbiased = if corrected { weight * per_clicked * per_unclicked } else { weight };
    let cost = if corrected { weight * (ln_1p(odds) + pick(gap, 0.0)) } else { 0.0 };
    let (clicked_cost, unclicked_cost) = (cost * per_unclicked, cost * per_clicked);

    let gradient = unbiased * pick(-unlikely, likely);
    let hessian = unbiased * greater(likely * unlikely, 1e-16);
    [
        Totals { gradient, hessian, clicked_cost: pick(clicked_cost, 0.0), unclicked_cost: pick(0.0, unclicked_cost) },
        Totals {
            gradient: -gradient,
            hessian,
            clicked_cost: pick(0.0, clicked_cost),
            unclicked_cost: pick(unclicked_cost, 0.0),
        },
    ]
}

impl Totals<Lanes> {
    #[inline(always)]
    fn add<const DEBIAS: bool>(&mut self, lane: usize, terms: Totals<f32>) {
        self.gradient[lane] += terms.gradient;
        self.hessian[lane] += terms.hessian;
        if DEBIAS {
            self.clicked_cost[lane] += terms.clicked_cost;
            self.unclicked_cost[lane] += terms.unclicked_cost;
        }
    }

    #[inline(always)]
    fn across_lanes(self) -> Totals<f32> {
        Totals {
            gradient: sum_lanes(self.gradient),
            hessian: sum_lanes(self.hessian),
            clicked_cost: sum_lanes(self.clicked_cost),
            unclicked_cost: sum_lanes(self.unclicked_cost),
        }
    }
}

/// Adds halves together, as vectors do.
#[inline(always)]
fn sum_lanes(mut lanes: Lanes) -> f32 {
    for half in [8, 4, 2, 1] {
        for lane in 0..half {
            lanes[lane] += lanes[lane + half];
        }
    }
    lanes[0]
}
