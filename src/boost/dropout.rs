//! Dropout (DART): a round corrects the scores without some earlier trees, and then shares its weight with them.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::ledger::Ledger;
use crate::base::buffer::Buffer;
use crate::base::random::{Draws, Purpose};
use crate::base::workers::Workers;
use crate::learn::Replayer;
use crate::{BoostingParams, DropoutNorm, DropoutUnit, Params, Result, Tree};

/// What one round drops.
#[derive(Clone, Serialize, Deserialize)]
pub struct Dropped {
    /// Positions in the forest, in increasing order.
    pub trees: Vec<usize>,
    /// The share of their values that they keep.
    pub kept: f64,
    /// The factor on the learning rate of the round's own trees.
    pub share: f64,
}

/// Trees that are dropped together.
struct Unit {
    trees: Range<usize>,
    weight: f64,
}

impl Dropped {
    /// What the next round drops, if anything. Inherited trees are never dropped.
    pub(super) fn draw(params: &Params, ledger: &Ledger, learning_rate: f64) -> Option<Self> {
        Self::draw_among(params, ledger.rounds(), learning_rate, || units(&params.boosting, ledger))
    }

    /// What `round` drops of `trees`, which have these `weights`, if anything.
    pub fn draw_from(params: &Params, round: usize, trees: &[Tree], weights: &[f64]) -> Option<Self> {
        let (settings, mut end) = (&params.boosting, 0);
        let go_together = |a: &Tree, b: &Tree| settings.dropout_unit == DropoutUnit::Round && a.round == b.round;
        let unit = |trees: &[Tree]| {
            let first = end;
            end += trees.len();
            Unit { trees: first..end, weight: if settings.dropout_weighted { weights[first] } else { 1.0 } }
        };
        Self::draw_among(params, round, params.learning_rate, || trees.chunk_by(go_together).map(unit).collect())
    }

    fn draw_among(
        params: &Params,
        round: usize,
        learning_rate: f64,
        units: impl FnOnce() -> Vec<Unit>,
    ) -> Option<Self> {
        let (settings, draws) = (&params.boosting, Draws::new(params.seed, round, Purpose::Dropout));
        if !is_on(settings) || draws.substream(0).unit(0) < settings.dropout_skip {
            return None;
        }
        let units = Some(units()).filter(|units| !units.is_empty())?;
        let chosen = choose(settings, &units, draws);
        let count = chosen.len() as f64;
        let (kept, share) = match settings.dropout_norm {
            DropoutNorm::Count => (count / (count + 1.0), 1.0 / (count + 1.0)),
            DropoutNorm::Tree => (count / (count + learning_rate), 1.0 / (count + learning_rate)),
            DropoutNorm::Forest => (1.0 / (1.0 + learning_rate), 1.0 / (1.0 + learning_rate)),
        };
        let trees = Vec::from_iter(chosen.into_iter().flat_map(|unit| units[unit].trees.clone()));
        (!trees.is_empty()).then_some(Self { trees, kept, share })
    }

    /// Sets `basis` to the `scores` without the dropped trees.
    pub(super) fn thin(
        &self,
        trees: &[Tree],
        decay: &[f64],
        replayer: &mut Replayer,
        scores: &[f64],
        basis: &mut Buffer<f64>,
        workers: &Workers,
    ) -> Result<()> {
        if basis.len() != scores.len() {
            *basis = Buffer::zeroed(scores.len())?;
        }
        basis.copy_from_slice(scores);
        replayer.add(workers, self.trees.iter().map(|&tree| (&trees[tree], -decay[tree])), basis)
    }

    /// Shrinks the dropped trees' part in `scores`, which is all that `basis` lacks. This saves replaying them again.
    pub(super) fn blend(&self, basis: &[f64], scores: &mut [f64]) {
        scores.iter_mut().zip(basis).for_each(|(score, basis)| *score = basis + self.kept * (*score - basis));
    }

    /// Scales the dropped trees' entries in `decay`.
    pub fn shrink(&self, decay: &mut [f64]) {
        self.trees.iter().for_each(|&tree| decay[tree] *= self.kept);
    }
}

pub(super) fn is_on(settings: &BoostingParams) -> bool {
    settings.dropout > 0.0 || settings.dropout_at_least_one
}

fn units(settings: &BoostingParams, ledger: &Ledger) -> Vec<Unit> {
    let (decay, mut units) = (ledger.decay_after(ledger.records.len()), Vec::new());
    for (index, record) in ledger.records.iter().enumerate() {
        let (trees, share) = (ledger.trees_after(index)..record.trees, record.dropped.as_ref().map(|it| it.share));
        let size = if settings.dropout_unit == DropoutUnit::Tree { 1 } else { trees.len() };
        units.extend(trees.step_by(size).map(|first| Unit {
            trees: first..first + size,
            weight: if settings.dropout_weighted { share.unwrap_or(1.0) * decay[first] } else { 1.0 },
        }));
    }
    units
}

/// The positions of the units to drop, in increasing order.
fn choose(settings: &BoostingParams, units: &[Unit], draws: Draws) -> Vec<usize> {
    let total: f64 = units.iter().map(|unit| unit.weight).sum();
    // A unit is dropped if its lot is below the rate, and past the limit the lowest lots win, so age plays no part.
    let lot = |unit: usize| draws.substream(1).unit(unit as u64) * total / (units.len() as f64 * units[unit].weight);
    let mut chosen = Vec::from_iter((0..units.len()).filter(|&unit| lot(unit) < settings.dropout));
    if settings.dropout_max > 0 && chosen.len() > settings.dropout_max {
        chosen.sort_by(|&a, &b| lot(a).total_cmp(&lot(b)));
        chosen.truncate(settings.dropout_max);
        chosen.sort_unstable();
    }
    if chosen.is_empty() && settings.dropout_at_least_one {
        let mut left = draws.substream(2).unit(0) * total;
        let reached = units.iter().position(|unit| {
            left -= unit.weight;
            left < 0.0
        });
        chosen.push(reached.unwrap_or(units.len() - 1));
    }
    chosen
}
