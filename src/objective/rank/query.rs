//! The trainer's ranking code, applied to one query that stands alone.

use super::debias::Ratios;
use super::lambda::Lambdas;
use super::ranking::{Documents, Ranking, delta};
use super::settings::RankSettings;
use super::{pairs, xendcg};
use crate::base::buffer::{try_collect, try_with_capacity, try_zeroed};
use crate::base::error::ensure;
use crate::base::limits::MAX_QUERY_ROWS;
use crate::dataset::check_each;
use crate::simd::Isa;
use crate::{GradientPair, Objective, PairMethod, Params, Result};

/// One query's documents, ranked by their current scores. Documents are numbered in their given order.
pub struct RankedQuery {
    id: u64,
    isa: Isa,
    settings: RankSettings,
    documents: Documents,
    ranking: Ranking,
    rank_of_document: Vec<usize>,
}

/// What one query contributes to a round.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct QueryGradients {
    /// For each document.
    pub pairs: Vec<GradientPair>,
    /// For each tracked position, the costs from which t+ is re-estimated. Empty without ratios.
    pub clicked_costs: Vec<f64>,
    /// Likewise for t-.
    pub unclicked_costs: Vec<f64>,
}

impl RankedQuery {
    /// `params` must name a ranking objective. Without `positions`, each document's is its own number.
    pub fn new(id: u64, labels: &[f32], scores: &[f64], positions: Option<&[u32]>, params: &Params) -> Result<Self> {
        params.validate()?;
        let (len, objective) = (labels.len(), params.objective);
        ensure!(objective.is_ranking(), Parameter, "objective={} does not rank", objective.name());
        ensure!(len <= MAX_QUERY_ROWS, Data, "the query has {len} rows; the limit is {MAX_QUERY_ROWS}");
        let alike = scores.len() == len && positions.is_none_or(|positions| positions.len() == len);
        ensure!(alike, Argument, "there are {len} labels, but not as many scores and positions");
        check_each(scores, "score", (f64::is_finite, "finite"))?;
        let settings = RankSettings::new(params, labels, len)?;
        let positions = try_collect((0..len).map(|index| positions.map_or(index, |given| given[index] as usize)))?;
        let documents = Documents {
            scores: try_collect(scores.iter().copied())?,
            labels: try_collect(labels.iter().copied())?,
            shares: settings.shares(labels)?,
            positions,
        };
        let (mut ranking, mut rank_of_document) = (Ranking::default(), try_zeroed(len)?);
        ranking.rank(&documents, &settings, None)?;
        ranking.order().enumerate().for_each(|(rank, document)| rank_of_document[document] = rank);
        Ok(Self { id, isa: Isa::select(params.simd)?, settings, documents, ranking, rank_of_document })
    }

    /// The document at each rank: by falling score, compared as 32-bit distances from the best. Ties keep their order.
    pub fn order(&self) -> Vec<usize> {
        self.ranking.order().collect()
    }

    /// By how much the objective's metric changes, up or down, if documents `a` and `b` swap ranks: ΔNDCG, ΔMAP, or 1
    /// for `rank_pairwise`. It is 0 if their labels are equal. Takes constant time.
    pub fn delta(&self, a: usize, b: usize) -> Result<f64> {
        self.check_has_pairs()?;
        let len = self.ranking.len();
        ensure!(a.max(b) < len, Argument, "there is no document {}: the query has {len}", a.max(b));
        let [a, b] = [a, b].map(|document| self.rank_of_document[document]);
        let (upper, lower) = self.ranking.pair(a.min(b), a.max(b));
        Ok(delta(upper, lower, self.ranking.flat_delta).into())
    }

    /// The pairs of documents that `round`, counted from 0, compares. Each has the better label first.
    pub fn pairs(&self, round: usize) -> Result<Vec<[usize; 2]>> {
        self.check_has_pairs()?;
        let (params, order, len) = (&self.settings.params, self.order(), self.ranking.len());
        let per_document =
            if params.rank_pairs == PairMethod::Mean { params.rank_partners } else { self.settings.truncation(len) };
        let mut found = try_with_capacity(len.saturating_mul(per_document))?;
        let mut add = |upper: usize, lower: usize| {
            let [upper, lower] = [order[upper], order[lower]];
            found.push(if self.documents.labels[upper] > self.documents.labels[lower] {
                [upper, lower]
            } else {
                [lower, upper]
            });
        };
        match params.rank_pairs {
            PairMethod::TopK => {
                pairs::top_pairs(&self.ranking, per_document).for_each(|(upper, lower)| add(upper, lower))
            }
            PairMethod::Mean => {
                pairs::draw_pairs(&self.ranking, per_document, self.settings.draws(round, self.id), add)?
            }
        }
        Ok(found)
    }

    /// The query's gradients in `round`, before its weight; corrected by `ratios`, if given.
    pub fn gradients(&self, round: usize, ratios: Option<Ratios>) -> Result<QueryGradients> {
        let draws = self.settings.draws(round, self.id);
        if let Some(Ratios { clicked, unclicked }) = ratios {
            self.check_has_pairs()?;
            let valid = clicked.len() == unclicked.len()
                && clicked.iter().chain(unclicked).all(|it| (0.0..=f64::MAX).contains(it));
            ensure!(valid, Argument, "t+ and t- must be as long as each other, finite and not negative");
        }
        let costs = vec![0.0; ratios.map_or(0, |ratios| ratios.clicked.len())];
        let pairs = try_zeroed(self.ranking.len())?;
        let mut result = QueryGradients { pairs, clicked_costs: costs.clone(), unclicked_costs: costs };
        if self.settings.params.objective == Objective::RankXendcg {
            return Ok(QueryGradients {
                pairs: xendcg::gradients(&self.documents, &self.settings.gains, draws)?,
                ..result
            });
        }
        let mut lambdas = Lambdas::default();
        lambdas.compute(self.isa, &self.documents, &self.settings, ratios, draws)?;
        for (document, totals) in lambdas.results() {
            result.pairs[document] = GradientPair { gradient: totals.gradient, hessian: totals.hessian };
            let position = self.documents.positions[document];
            if position < result.clicked_costs.len() {
                result.clicked_costs[position] += f64::from(totals.clicked_cost);
                result.unclicked_costs[position] += f64::from(totals.unclicked_cost);
            }
        }
        Ok(result)
    }

    fn check_has_pairs(&self) -> Result<()> {
        ensure!(
            self.settings.params.objective != Objective::RankXendcg,
            Parameter,
            "objective=rank_xendcg has no pairs"
        );
        Ok(())
    }
}
