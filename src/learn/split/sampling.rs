//! Drawing a share of some columns, without replacement.
//!
//! Each feature gets a random ticket, and the lowest tickets win. So a draw is described by its last winner, in a few
//! bytes however many columns there are, and a feature's ticket does not depend on which others take part.

use super::controls::entry;
use crate::base::random::Draws;
use crate::binning::schema::Schema;

/// The column breaks ties.
type Ticket = (u64, usize);

/// The outcome of one draw.
#[derive(Clone, Copy)]
pub(super) struct Lottery {
    draws: Draws,
    last_winner: Ticket,
}

pub(super) struct Sampler {
    features: Vec<usize>,
    /// For each column, the greatest weight over its own. Empty if there are no weights.
    handicaps: Vec<f64>,
}

impl Sampler {
    pub fn new(weights: &[f64], schema: &Schema) -> Self {
        let greatest = weights.iter().copied().fold(0.0, f64::max);
        let handicap = |&feature: &usize| (greatest / entry(weights, feature, 1.0)).min(1e300);
        let handicaps = if weights.is_empty() { Vec::new() } else { schema.features.iter().map(handicap).collect() };
        Self { features: schema.features.clone(), handicaps }
    }

    /// Draws the nearest count to `share` of `columns`, but at least one. `None` if that is all of them.
    pub fn draw(&self, draws: Draws, share: f64, columns: impl Iterator<Item = usize>) -> Option<Lottery> {
        if share >= 1.0 {
            return None;
        }
        let mut tickets = Vec::from_iter(columns.map(|column| self.ticket(draws, column)));
        let winners = ((share * tickets.len() as f64).round() as usize).max(1);
        (winners < tickets.len()).then(|| Lottery { draws, last_winner: *tickets.select_nth_unstable(winners - 1).1 })
    }

    /// Whether `column`, which took part in `lottery`, was drawn.
    pub fn has_drawn(&self, lottery: Option<Lottery>, column: usize) -> bool {
        lottery.is_none_or(|Lottery { draws, last_winner }| self.ticket(draws, column) <= last_winner)
    }

    fn ticket(&self, draws: Draws, column: usize) -> Ticket {
        let feature = self.features[column] as u64;
        // Of exponential waiting times, each is the first with a chance in proportion to its rate.
        let wait = |handicap: &f64| (-libm::log1p(-draws.unit(feature)) * handicap).to_bits();
        (self.handicaps.get(column).map_or_else(|| draws.at(feature), wait), column)
    }
}
