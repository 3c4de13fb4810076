//! The ranking parameters, checked and in the form that the gradients use.

use super::gains::{self, Gains};
use crate::base::buffer::{try_collect, try_zeroed};
use crate::base::error::ensure;
use crate::base::random::{Draws, Purpose};
use crate::dataset::check_each;
use crate::{Debias, Objective, PairMethod, Params, Result};

pub(crate) struct RankSettings {
    pub params: Params,
    pub gains: Gains,
    /// One for each rank of the largest query.
    pub discounts: Vec<f64>,
    /// The factor that the documents' scores come with.
    pub slope: f64,
}

impl RankSettings {
    /// Checks `labels` too. `largest` is the most documents in a query.
    pub fn new(params: &Params, labels: &[f32], largest: usize) -> Result<Self> {
        let objective = params.objective;
        let pairless = objective == Objective::RankXendcg && params.debias == Debias::Pairwise;
        ensure!(!pairless, Parameter, "debias=pairwise needs pairs, which objective=rank_xendcg does not make");
        let gains = Gains::new(params)?;
        match objective {
            Objective::RankMap => {
                check_each(labels, "label", (|label| label == 0.0 || label == 1.0, "0 or 1 for objective=rank_map"))?;
            }
            Objective::RankPairwise => Gains::Linear.check(labels)?,
            _ => gains.check(labels)?,
        }
        Ok(Self { params: params.clone(), gains, discounts: gains::discounts(largest)?, slope: 1.0 })
    }

    /// How many of a query's first ranks a pair needs a member in.
    pub fn truncation(&self, documents: usize) -> usize {
        let unlimited = self.params.rank_pairs == PairMethod::Mean || self.params.rank_truncation == 0;
        if unlimited { documents } else { self.params.rank_truncation.min(documents) }
    }

    /// Each document's gain, as a share of what the metric divides by. It does not depend on the scores.
    pub fn shares(&self, labels: &[f32]) -> Result<Vec<f32>> {
        let gains: Vec<f64> = match self.params.objective {
            Objective::RankNdcg => try_collect(labels.iter().map(|&label| self.gains.of(label)))?,
            Objective::RankMap => try_collect(labels.iter().map(|&label| label.into()))?,
            _ => return try_zeroed(labels.len()),
        };
        let whole = match self.params.objective {
            Objective::RankMap => gains.iter().sum(),
            _ => gains::ideal_dcg(
                &mut try_collect(gains.iter().copied())?,
                &self.discounts[..self.truncation(labels.len())],
            ),
        };
        try_collect(gains.into_iter().map(|gain| if whole > 0.0 { (gain / whole) as f32 } else { 0.0 }))
    }

    /// The random draws of one query in one round.
    pub fn draws(&self, round: usize, query_id: u64) -> Draws {
        self.draws_of_round(round).substream(query_id)
    }

    pub fn draws_of_round(&self, round: usize) -> Draws {
        Draws::new(self.params.seed, round, Purpose::WithinQuery)
    }
}
