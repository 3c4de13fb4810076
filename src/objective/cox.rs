//! Cox's partial likelihood, with Breslow's rule for ties. A label above 0 is the time of an event; any other is
//! the negated time at which the row was last seen.

use super::rows::narrowed;
use super::{GradientPair, LEAST_HESSIAN, Loss, Round, Units, WeightedRows, step_reaching};
use crate::base::buffer::{try_collect, try_push, try_with_capacity};
use crate::base::exact_sum::ExactSum;
use crate::base::workers::Workers;
use crate::dataset::Targets;
use crate::{Link, Params, PositionBias, Result};

/// A score counts as at most this far below the highest, so that no total of risks, squared, underflows.
const WIDEST_GAP: f64 = 200.0;

/// The rows that can be at risk of an event, from the latest time to the earliest.
pub(crate) struct RiskSets {
    rows: Vec<usize>,
    /// One for each time with an event, from the latest.
    times: Vec<EventTime>,
}

struct EventTime {
    /// The first so many rows are at risk.
    at_risk: usize,
    /// The weight of the events.
    events: f64,
}

impl RiskSets {
    pub fn new(targets: &Targets) -> Result<Self> {
        targets.share.check_alone("Cox's likelihood (objective=cox or the metric cox_nll)")?;
        let (labels, mut rows) = (&targets.labels, try_with_capacity(targets.rows())?);
        rows.extend(targets.counted_rows());
        rows.sort_unstable_by(|&a, &b| labels[b].abs().total_cmp(&labels[a].abs()).then(a.cmp(&b)));
        let (mut times, mut at_risk) = (Vec::new(), 0);
        for tied in rows.chunk_by(|&a, &b| labels[a].abs() == labels[b].abs()) {
            at_risk += tied.len();
            let events = tied.iter().filter(|&&row| labels[row] > 0.0).map(|&row| targets.weight(row));
            if events.clone().next().is_some() {
                try_push(&mut times, EventTime { at_risk, events: ExactSum::from_iter(events).value() })?;
            }
        }
        rows.truncate(times.last().map_or(0, |earliest| earliest.at_risk));
        Ok(Self { rows, times })
    }

    /// Each event time, with the places of the rows that are at risk then and at no later one.
    fn arrivals(&self) -> impl DoubleEndedIterator<Item = (&EventTime, std::ops::Range<usize>)> + ExactSizeIterator {
        let first = |index: usize| index.checked_sub(1).map_or(0, |later| self.times[later].at_risk);
        self.times.iter().enumerate().map(move |(index, time)| (time, first(index)..time.at_risk))
    }

    /// Gives each row's `score` less the highest.
    fn lowered(&self, score: impl Fn(usize) -> f64) -> impl Fn(usize) -> f64 {
        let highest = self.rows.iter().map(|&row| score(row)).fold(f64::MIN, f64::max);
        move |row| (score(row) - highest).max(-WIDEST_GAP)
    }

    /// The negated logarithm of the partial likelihood, for each unit of the events' weight.
    pub fn mean_loss(&self, targets: &Targets, score: impl Fn(usize) -> f64) -> f64 {
        let (score, [mut risk, mut loss]) = (self.lowered(score), <[ExactSum; 2]>::default());
        for (time, places) in self.arrivals() {
            for &row in &self.rows[places] {
                risk.add(targets.weight(row) * libm::exp(score(row)));
                loss.add(if targets.labels[row] > 0.0 { -targets.weight(row) * score(row) } else { 0.0 });
            }
            loss.add(time.events * libm::log(risk.value()));
        }
        let events = self.times.iter().map(|time| time.events).collect();
        targets.group().ratio([[loss, events]]).unwrap_or(0.0)
    }
}

pub(super) struct Cox {
    rows: WeightedRows,
    sets: RiskSets,
    max_step: f64,
}

impl Cox {
    pub fn new(rows: WeightedRows, params: &Params) -> Result<Self> {
        Ok(Self { sets: RiskSets::new(&rows.targets)?, rows, max_step: step_reaching(1.0, params) })
    }

    /// Each row's weight times its relative hazard, in the order of the risk sets.
    fn risks(&self, round: &Round) -> Result<Vec<f64>> {
        const RUN_ROWS: usize = 1 << 14;
        let (rows, score) = (&self.sets.rows, self.sets.lowered(|row| round.scores[row]));
        let mut risks = try_collect(std::iter::repeat_n(0.0, rows.len()))?;
        round.workers.map(risks.chunks_mut(RUN_ROWS).zip(rows.chunks(RUN_ROWS)), |(risks, rows)| {
            risks
                .iter_mut()
                .zip(rows)
                .for_each(|(risk, &row)| *risk = self.rows.targets.weight(row) * libm::exp(score(row)));
        });
        Ok(risks)
    }
}

impl Loss for Cox {
    fn link(&self) -> Link {
        Link::Exp
    }

    /// Every constant has the same loss.
    fn starting_scores(&self, _: &Workers) -> Vec<f64> {
        vec![0.0]
    }

    fn max_step(&self) -> f64 {
        self.max_step
    }

    fn units(&self) -> Units {
        Units { gradient: self.rows.weight_unit, hessian: self.rows.weight_unit }
    }

    fn total(&self, round: &Round) -> Result<f64> {
        let events = ExactSum::from_iter(self.sets.times.iter().map(|time| time.events)).value();
        Ok(events * self.sets.mean_loss(&self.rows.targets, |row| round.scores[row]))
    }

    /// The running sums go in the order of time and then of row, which no thread or page changes.
    fn gradients(&self, round: &Round, out: &mut [GradientPair]) -> Result<Option<PositionBias>> {
        let (targets, risks, mut total) = (&self.rows.targets, self.risks(round)?, 0.0);
        let totals = try_collect(self.sets.arrivals().map(|(_, places)| {
            total += risks[places].iter().sum::<f64>();
            total
        }))?;
        out.fill(GradientPair::default());
        let (mut hazard, mut squares, per_unit) = (0.0, 0.0, self.rows.weight_unit.recip());
        for ((time, places), total) in self.sets.arrivals().zip(totals).rev() {
            hazard += time.events / total;
            squares += time.events / total / total;
            for (&row, &risk) in self.sets.rows[places.clone()].iter().zip(&risks[places]) {
                let (expected, weight) = (risk * hazard, targets.weight(row));
                let seen = if targets.labels[row] > 0.0 { weight } else { 0.0 };
                let hessian = (expected - risk * (risk * squares)).max(LEAST_HESSIAN * weight);
                out[row] = narrowed([(expected - seen) * per_unit, hessian * per_unit]);
            }
        }
        Ok(None)
    }
}
