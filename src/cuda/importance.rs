//! The device's passes for sampling by gradients.

use super::common::Pair;
use crate::Result;
use crate::gpu::{Array, Launcher, Parcel, Ptr, device_code};
use crate::learn::importance::{self, Odds, Rater, Rating, Tally};

device_code! {
    "importance.cu";
    constants {
        OUTCOMES: f32 = importance::OUTCOMES;
        GREATEST_F32: f32 = f32::MAX;
        MOST_TALLIES: u32 = 1 << 11;
        /// So few that their low bits, which are at most 20, add up within a word.
        TALLIED_ROWS: u32 = 1 << 12;
        TALLY_THREADS: u32 = 256;
    }
    records {
        Rated {
            /// Outputs by rows.
            pairs: Ptr<Pair>,
            per_row: Ptr<f32>,
            rows: u32,
            outputs: u32,
        }
    }
    kernels {
        rate_rows(RateRows) {
            rated: Rated,
            is_norm: bool,
            factors: [f64; 2],
        }
        tally_rows(TallyRows) {
            rated: Rated,
            /// For each digit, a count and a sum of low bits.
            tallies: Ptr<[u64; 2]>,
            prefix: u32,
            shift: u32,
            digits: u32,
        }
        apply_odds(ApplyOdds) {
            rated: Rated,
            has_tiers: bool,
            edge: f32,
            tied: f32,
            low: f32,
        }
    }
}

pub(super) struct DeviceRater<'a> {
    launcher: &'a Launcher,
    parcel: &'a mut Parcel,
    rated: Rated,
}

impl<'a> DeviceRater<'a> {
    pub fn new(launcher: &'a Launcher, parcel: &'a mut Parcel, pairs: &Array<Pair>, per_row: &Array<f32>) -> Self {
        let (rows, outputs) = (per_row.len() as u32, (pairs.len() / per_row.len()) as u32);
        Self { launcher, parcel, rated: Rated { pairs: pairs.ptr(), per_row: per_row.ptr(), rows, outputs } }
    }
}

impl Rater for DeviceRater<'_> {
    fn rate(&mut self, rating: Rating) -> Result<()> {
        let (is_norm, factors) = if let Rating::Norm(factors) = rating { (true, factors) } else { (false, [1.0; 2]) };
        self.launcher.launch_for(self.rated.rows as usize, RateRows { rated: self.rated, is_norm, factors })
    }

    fn tally(&mut self, prefix: u32, (shift, width): (u32, u32)) -> Result<Vec<Tally>> {
        let mut found = vec![[0; 2]; 1 << width];
        let (tallies, blocks) = (self.parcel.send_alone(&found)?, self.rated.rows.div_ceil(TALLIED_ROWS) as usize);
        let args = TallyRows { rated: self.rated, tallies, prefix, shift, digits: 1 << width };
        self.launcher.launch(blocks, TALLY_THREADS, args)?;
        self.launcher.gpu.read(tallies, &mut found)?;
        Ok(found.into_iter().map(|[count, low_bits]| Tally { count, low_bits }).collect())
    }

    fn apply(&mut self, odds: Odds) -> Result<()> {
        let rated = self.rated;
        let args = match odds {
            Odds::Tiers { edge, tied, low } => ApplyOdds { rated, has_tiers: true, edge, tied, low },
            Odds::Proportional { edge } => ApplyOdds { rated, has_tiers: false, edge, tied: 1.0, low: 0.0 },
        };
        self.launcher.launch_for(rated.rows as usize, args)
    }
}
