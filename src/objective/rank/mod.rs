//! The ranking objectives, over all of a dataset's queries.

mod debias;
pub(crate) mod gains;
mod lambda;
mod pairs;
mod query;
mod ranking;
mod settings;
mod xendcg;

use std::ops::Range;
use std::sync::Arc;

pub(crate) use self::debias::PositionSums;
pub use self::debias::{PositionBias, Ratios, update_ratios};
use self::lambda::Lambdas;
pub(crate) use self::lambda::WIDEST_FOR_RATIOS;
pub use self::query::{QueryGradients, RankedQuery};
use self::ranking::Documents;
pub(crate) use self::ranking::LANES;
pub use self::ranking::map_prefix_sums;
use self::settings::RankSettings;
use super::{GradientPair, Loss, Recipe, Round, Units, WeightedRows};
use crate::base::buffer::{Buffer, try_refill, try_with_capacity};
use crate::base::error::ensure;
use crate::base::exact_sum::ExactSum;
use crate::base::limits::MAX_QUERY_ROWS;
use crate::base::workers::Workers;
use crate::dataset::Queries;
use crate::{Debias, Objective, Params, Result};

pub(crate) struct RankLoss {
    pub rows: WeightedRows,
    pub queries: Arc<Queries>,
    pub settings: RankSettings,
    /// [`RankSettings::shares`], by place.
    pub shares: Vec<f32>,
    pub tracked_positions: usize,
}

/// One thread's working memory.
#[derive(Default)]
struct Scratch {
    /// The index within its query, and the row, of each of `documents`.
    members: Vec<(usize, usize)>,
    documents: Documents,
    lambdas: Lambdas,
    by_position: Vec<PositionSums>,
}

impl RankLoss {
    pub fn new(rows: WeightedRows, params: &Params) -> Result<Self> {
        let targets = &rows.targets;
        let queries = targets.queries_for(&format!("objective={}", params.objective.name()))?.clone();
        let largest = queries.largest();
        ensure!(largest <= MAX_QUERY_ROWS, Data, "a query has {largest} rows; the limit is {MAX_QUERY_ROWS}");
        let settings =
            RankSettings { slope: params.loss.sigmoid_slope, ..RankSettings::new(params, &targets.labels, largest)? };
        let (mut shares, mut labels) = (try_with_capacity(targets.rows())?, Vec::new());
        for query in 0..queries.len() {
            let present = |&row: &usize| targets.weight(row) > 0.0;
            let rows = queries.rows(query);
            try_refill(&mut labels, rows.len(), rows.filter(present).map(|row| targets.labels[row]))?;
            let mut own = settings.shares(&labels)?.into_iter();
            shares.extend(queries.rows(query).map(|row| present(&row).then(|| own.next()).flatten().unwrap_or(0.0)));
        }
        let given =
            || targets.positions.iter().flat_map(|positions| positions.iter().map(|&position| position as usize));
        let own = [given().min().unwrap_or(0), given().max().unwrap_or(largest - 1)];
        let [first_position, last_position] = targets.group().merge(own, |a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        let tracked_positions = params.debias_positions.min(last_position + 1);
        let any_tracked = params.debias == Debias::None || first_position < tracked_positions;
        ensure!(
            any_tracked,
            Data,
            "the positions start at {first_position}, but debias_positions={tracked_positions} tracks only those from 0"
        );
        Ok(Self { rows, queries, settings, shares, tracked_positions })
    }

    /// What follows `bias`, after a round that gave these `sums` by position.
    pub fn next_bias(&self, bias: &PositionBias, sums: &[PositionSums]) -> Result<PositionBias> {
        let next = bias.updated(sums, self.rows.weight_unit, &self.settings.params);
        ensure!(
            next.is_usable(),
            Data,
            "training diverged: the position bias is no longer finite; lower learning_rate"
        );
        Ok(next)
    }

    /// Writes every query's gradients by place, and returns each thread's sums by position.
    fn derive_by_place(&self, round: &Round, mut out: &mut [GradientPair]) -> Result<Vec<Vec<PositionSums>>> {
        let tracked = if round.bias.is_some() { self.tracked_positions } else { 0 };
        let new_scratch = |_| Scratch { by_position: vec![PositionSums::default(); tracked], ..Scratch::default() };
        let mut scratches = Vec::from_iter((0..round.workers.count()).map(new_scratch));
        let with_output = |batch: Range<usize>| {
            let out = out.split_off_mut(..self.queries.places(batch.clone()).len()).expect("every row has a place");
            (batch, out)
        };
        let outcomes = round.workers.map_with(
            &mut scratches,
            self.queries.batches().map(with_output),
            |scratch, (batch, mut out)| {
                out.fill(GradientPair::default());
                for query in batch {
                    let own = out.split_off_mut(..self.queries.rows(query).len()).expect("every row has a place");
                    if (round.draws_query)(self.queries.id(query)) {
                        self.gather(query, round, scratch)?;
                        self.derive_query(query, round, scratch, own)?;
                    }
                }
                Ok(())
            },
        );
        outcomes.into_iter().collect::<Result<()>>()?;
        Ok(scratches.into_iter().map(|scratch| scratch.by_position).collect())
    }

    /// Collects a query's documents, leaving out those of weight 0.
    fn gather(&self, query: usize, round: &Round, Scratch { members, documents, .. }: &mut Scratch) -> Result<()> {
        let (targets, shares) = (&self.rows.targets, &self.shares[self.queries.places(query..query + 1)]);
        let (labels, slope): (&[f32], _) = (&targets.labels, self.settings.slope);
        try_refill(
            members,
            shares.len(),
            self.queries.rows(query).enumerate().filter(|&(_, row)| targets.weight(row) > 0.0),
        )?;
        try_refill(&mut documents.scores, shares.len(), members.iter().map(|&(_, row)| slope * round.scores[row]))?;
        try_refill(&mut documents.labels, shares.len(), members.iter().map(|&(_, row)| labels[row]))?;
        try_refill(&mut documents.shares, shares.len(), members.iter().map(|&(index, _)| shares[index]))?;
        let Some(bias) = round.bias else { return Ok(()) };
        let position =
            |&(index, row): &(usize, usize)| targets.positions.as_ref().map_or(index, |given| given[row] as usize);
        try_refill(&mut documents.positions, shares.len(), members.iter().map(position))?;
        if let Some(offsets) = bias.offsets() {
            for (score, position) in documents.scores.iter_mut().zip(&mut documents.positions) {
                *position = (*position).min(offsets.len() - 1);
                *score += slope * offsets[*position];
            }
        }
        Ok(())
    }

    /// It weighs as much as its documents do on average.
    fn total_of_query(&self, query: usize, round: &Round, scratch: &mut Scratch) -> Result<f64> {
        self.gather(query, round, scratch)?;
        let Scratch { members, documents, lambdas, .. } = scratch;
        if members.len() < 2 {
            return Ok(0.0);
        }
        let draws = self.settings.draws(round.number, self.queries.id(query));
        let weight = members.iter().map(|&(_, row)| self.rows.targets.weight(row)).sum::<f64>() / members.len() as f64;
        if self.settings.params.objective == Objective::RankXendcg {
            return Ok(weight * xendcg::cross_entropy(documents, &self.settings.gains, draws)?);
        }
        lambdas.compute(round.isa, documents, &self.settings, round.bias.and_then(PositionBias::ratios), draws)?;
        Ok(weight * lambdas.total(documents, &self.settings, draws)?)
    }

    fn derive_query(&self, query: usize, round: &Round, scratch: &mut Scratch, out: &mut [GradientPair]) -> Result<()> {
        let Scratch { members, documents, lambdas, by_position } = scratch;
        let (draws, ratios) =
            (self.settings.draws(round.number, self.queries.id(query)), round.bias.and_then(PositionBias::ratios));
        let per_unit = self.rows.weight_unit.recip();
        let mut record = |document: usize, pair: [f32; 2], costs: [f32; 2]| {
            let (index, row) = members[document];
            let weight = (self.rows.targets.weight(row) * per_unit) as f32;
            let [gradient, hessian] = pair.map(|value| value * weight);
            out[index] = GradientPair { gradient, hessian };
            if let Some(sums) = documents.positions.get(document).and_then(|&position| by_position.get_mut(position)) {
                sums.add(if ratios.is_some() { costs.map(|cost| cost * weight) } else { [gradient, hessian] });
            }
        };
        if self.settings.params.objective == Objective::RankXendcg {
            let pairs = xendcg::gradients(documents, &self.settings.gains, draws)?.into_iter().enumerate();
            pairs.for_each(|(document, pair)| record(document, [pair.gradient, pair.hessian], [0.0; 2]));
        } else {
            lambdas.compute(round.isa, documents, &self.settings, ratios, draws)?;
            lambdas.results().for_each(|(document, it)| {
                record(document, [it.gradient, it.hessian], [it.clicked_cost, it.unclicked_cost])
            });
        }
        Ok(())
    }
}

impl Loss for RankLoss {
    /// A constant does not change a ranking.
    fn starting_scores(&self, _: &Workers) -> Vec<f64> {
        vec![0.0]
    }

    fn starting_bias(&self) -> Option<PositionBias> {
        PositionBias::neutral(self.settings.params.debias, self.tracked_positions)
    }

    fn units(&self) -> Units {
        Units { gradient: self.rows.weight_unit, hessian: self.rows.weight_unit }
    }

    fn recipe(&self) -> Option<Recipe<'_>> {
        (self.settings.params.objective != Objective::RankXendcg).then_some(Recipe::Queries(self))
    }

    fn total(&self, round: &Round) -> Result<f64> {
        let mut scratches = Vec::from_iter((0..round.workers.count()).map(|_| Scratch::default()));
        let sums = round.workers.map_with(&mut scratches, self.queries.batches(), |scratch, batch| {
            batch.map(|query| self.total_of_query(query, round, scratch)).collect::<Result<ExactSum>>().map(|sum| [sum])
        });
        Ok(self.rows.targets.group().exact(sums.into_iter().collect::<Result<Vec<_>>>()?)[0])
    }

    fn gradients(&self, round: &Round, out: &mut [GradientPair]) -> Result<Option<PositionBias>> {
        let sums = match self.queries.place_of_each_row() {
            None => self.derive_by_place(round, out)?,
            Some(places) => {
                let mut by_place = Buffer::zeroed(out.len())?;
                let sums = self.derive_by_place(round, &mut by_place)?;
                round.for_each_run(out, |rows, out| {
                    out.iter_mut().zip(&places[rows]).for_each(|(out, &place)| *out = by_place[place])
                });
                sums
            }
        };
        let merge =
            |a: Vec<PositionSums>, b: Vec<PositionSums>| a.into_iter().zip(b).map(|(a, b)| a.merge(b)).collect();
        let sums = sums.into_iter().reduce(merge).unwrap_or_default();
        round.bias.map(|bias| self.next_bias(bias, &self.rows.targets.group().merge(sums, merge))).transpose()
    }
}
