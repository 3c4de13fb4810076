//! Ranking metrics. By default each is the mean over all orders of tied documents, so the order of the rows cannot move it.

use crate::base::buffer::try_refill;
use crate::base::exact_sum::ExactSum;
use crate::base::workers::Workers;
use crate::dataset::{Queries, Targets};
use crate::objective::rank::gains::{Gains, discounts, ideal_dcg};
use crate::{EmptyQueries, RankMetric, RankTies, Result};

/// A metric with all that it needs to measure a query.
pub(super) struct QueryMeter<'a> {
    metric: RankMetric,
    cut: usize,
    ties: RankTies,
    gains: &'a Gains,
    discounts: Vec<f64>,
}

/// A document's score, label and place in its query.
type Document = (f64, f32, u32);

/// Documents with one score, which follow `start` others. `within_cut` of their ranks count.
struct Tie<'a> {
    documents: &'a [Document],
    start: usize,
    within_cut: usize,
}

impl<'a> QueryMeter<'a> {
    pub fn new(
        metric: RankMetric,
        cut: Option<usize>,
        ties: RankTies,
        gains: &'a Gains,
        queries: &Queries,
    ) -> Result<Self> {
        let cut = cut.unwrap_or(usize::MAX).min(queries.largest());
        Ok(Self { metric, cut, ties, gains, discounts: discounts(cut)? })
    }

    /// The mean over the queries, each weighted by its rows' mean weight. Rows of weight 0 are left out.
    pub fn mean(
        &self,
        scores: &[f64],
        targets: &Targets,
        queries: &Queries,
        empty: EmptyQueries,
        workers: &Workers,
    ) -> Result<f64> {
        let if_empty = match empty {
            EmptyQueries::Skip => None,
            EmptyQueries::Zero => Some(0.0),
            EmptyQueries::One => Some(1.0),
        };
        let sums = workers.map(queries.batches(), |batch| {
            let (mut values, mut weights, mut documents) = (ExactSum::default(), ExactSum::default(), Vec::new());
            let mut gains = Vec::new();
            for query in batch {
                let rows = queries.rows(query).filter(|&row| targets.weight(row) > 0.0);
                let own = rows.clone().zip(0..).map(|(row, place)| (scores[row], targets.labels[row], place));
                try_refill(&mut documents, queries.rows(query).len(), own)?;
                if let Some(value) =
                    self.measure(&mut documents, &mut gains)?.or(if_empty).filter(|_| !documents.is_empty())
                {
                    let total = |weights: &[f32]| ExactSum::from_iter(rows.map(|row| weights[row].into())).value();
                    let weight = targets.weights.as_ref().map(|it| total(it) / documents.len() as f64).unwrap_or(1.0);
                    values.add(weight * value);
                    weights.add(weight);
                }
            }
            Ok([values, weights])
        });
        Ok(targets.group().ratio(sums.into_iter().collect::<Result<Vec<_>>>()?).unwrap_or(0.0))
    }

    /// `None` if nothing is relevant. `gains` is scratch.
    fn measure(&self, documents: &mut [Document], gains: &mut Vec<f64>) -> Result<Option<f64>> {
        // Sorting ties by label fixes the order of the sums. Adding 0 makes the two zeros one.
        let by_score = |a: &Document, b: &Document| (b.0 + 0.0).total_cmp(&(a.0 + 0.0));
        match self.ties {
            RankTies::Mean => documents.sort_unstable_by(|a, b| by_score(a, b).then(a.1.total_cmp(&b.1))),
            RankTies::Rows => documents.sort_unstable_by(|a, b| by_score(a, b).then(a.2.cmp(&b.2))),
        }
        let relevant = count_relevant(documents);
        let found = || self.ties(documents).map(|tie| tie.relevant_share() * tie.within_cut as f64).sum::<f64>();
        Ok(match self.metric {
            _ if relevant == 0 => None,
            RankMetric::Ndcg => self.ndcg(documents, gains)?,
            RankMetric::Map => Some(self.sum_of_precisions(documents) / relevant.min(self.cut) as f64),
            RankMetric::Mrr => {
                Some(self.ties(documents).find(|tie| tie.relevant_share() > 0.0).map_or(0.0, reciprocal_rank))
            }
            RankMetric::Precision => Some(found() / documents.len().min(self.cut) as f64),
            RankMetric::Recall => Some(found() / relevant as f64),
        })
    }

    /// The ties that reach above the cut.
    fn ties<'d>(&self, documents: &'d [Document]) -> impl Iterator<Item = Tie<'d>> + use<'d> {
        let (cut, are_joined) = (self.cut, self.ties == RankTies::Mean);
        documents.chunk_by(move |a, b| are_joined && a.0 == b.0).scan(0, move |next, documents| {
            let start = std::mem::replace(next, *next + documents.len());
            (start < cut).then(|| Tie { documents, start, within_cut: documents.len().min(cut - start) })
        })
    }

    fn ndcg(&self, documents: &[Document], gains: &mut Vec<f64>) -> Result<Option<f64>> {
        try_refill(gains, documents.len(), documents.iter().map(|&(_, label, _)| self.gains.of(label)))?;
        let worth = |tie: Tie| {
            let mean_gain = gains[tie.start..][..tie.documents.len()].iter().sum::<f64>() / tie.documents.len() as f64;
            mean_gain * self.discounts[tie.start..][..tie.within_cut].iter().sum::<f64>()
        };
        let dcg: f64 = self.ties(documents).map(worth).sum();
        let ideal = ideal_dcg(gains, &self.discounts);
        Ok((ideal > 0.0).then(|| dcg / ideal))
    }

    /// The expected sum of the precision at each relevant document above the cut.
    fn sum_of_precisions(&self, documents: &[Document]) -> f64 {
        let (mut sum, mut relevant_before) = (0.0, 0.0);
        for tie in self.ties(documents) {
            let (relevant, share) = (count_relevant(tie.documents) as f64, tie.relevant_share());
            // Given that one place holds a relevant document, the chance that another place in the tie does too.
            let also = (relevant - 1.0) / (tie.documents.len() - 1).max(1) as f64;
            let precision =
                |place: usize| (relevant_before + 1.0 + place as f64 * also) / (tie.start + place + 1) as f64;
            sum += share * (0..tie.within_cut).map(precision).sum::<f64>();
            relevant_before += relevant;
        }
        sum
    }
}

impl Tie<'_> {
    fn relevant_share(&self) -> f64 {
        count_relevant(self.documents) as f64 / self.documents.len() as f64
    }
}

/// The expected reciprocal rank of the first relevant document of `tie`.
fn reciprocal_rank(tie: Tie) -> f64 {
    let (len, relevant) = (tie.documents.len(), count_relevant(tie.documents));
    let (mut expected, mut none_so_far) = (0.0, 1.0);
    for place in 0..tie.within_cut.min(len - relevant + 1) {
        let chance = relevant as f64 / (len - place) as f64;
        expected += none_so_far * chance / (tie.start + place + 1) as f64;
        none_so_far *= 1.0 - chance;
    }
    expected
}

fn count_relevant(documents: &[Document]) -> usize {
    documents.iter().filter(|&&(_, label, _)| label > 0.0).count()
}
