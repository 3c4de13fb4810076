//! Seeded inputs for the unit tests.

use proptest::test_runner::{Config, RngSeed};

use crate::base::random::{Draws, Purpose};

/// A property test that tries the same `cases` on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub struct Noise {
    draws: Draws,
    index: u64,
}

impl Noise {
    pub fn new(seed: u64) -> Self {
        Self { draws: Draws::new(seed, 0, Purpose::RowSample), index: 0 }
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.index += 1;
        self.draws.below(self.index, bound)
    }

    /// Uniform in [0, 1).
    pub fn unit(&mut self) -> f64 {
        self.index += 1;
        self.draws.unit(self.index)
    }
}
