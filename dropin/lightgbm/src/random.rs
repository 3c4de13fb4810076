//! LightGBM's generator, for the draws that its API shows: derived seeds, sampled rows and shuffled rounds.

use std::collections::BTreeSet;

use ferroboost::Result;
use ferroboost::internals::{try_collect, try_with_capacity};

pub struct Random(u32);

impl Random {
    pub fn new(seed: i32) -> Self {
        Self(seed as u32)
    }

    fn step(&mut self) -> u32 {
        self.0 = self.0.wrapping_mul(214_013).wrapping_add(2_531_011);
        self.0 & 0x7fff_ffff
    }

    /// 15 bits.
    pub fn short(&mut self) -> usize {
        (self.step() >> 16) as usize
    }

    /// `wanted` of the numbers below `among`, or all if that is fewer, in increasing order.
    pub fn sample(mut self, wanted: usize, among: usize) -> Result<Vec<usize>> {
        if wanted >= among {
            return try_collect(0..among);
        }
        if wanted > 1 && wanted as f64 > among as f64 / libm::log2(wanted as f64) {
            let mut kept = try_with_capacity(wanted)?;
            for number in 0..among {
                if (self.short() as f64 / 32768.0) < (wanted - kept.len()) as f64 / (among - number) as f64 {
                    kept.push(number);
                }
            }
            return Ok(kept);
        }
        // Floyd's method.
        let mut kept = BTreeSet::new();
        for last in among - wanted..among {
            if !kept.insert(self.step() as usize % (last + 1)) {
                kept.insert(last);
            }
        }
        try_collect(kept.into_iter())
    }
}
