//! The parameters of scoring.

use super::{Device, Simd};
use crate::base::limits::MAX_THREADS;
use crate::base::param_syntax::{choice, parameters};

choice! {
    /// A way to score rows.
    Engine {
        /// Whichever is expected to be quickest.
        Auto = "auto",
        /// Up to 512 rows at once, a bit for each.
        Sliced = "sliced",
        /// A row through several trees at once.
        Lockstep = "lockstep",
        /// A row through one tree after another.
        Plain = "plain",
    }
}

parameters! {
    /// The parameters of batch scoring.
    PredictParams {
        /// Give the sum of the trees, before the link function.
        raw: bool = false, ..;
        /// The first round whose trees are used, from 0. The starting score is always added.
        first_round: usize = 0, ..;
        /// The number of rounds to use; auto is all from `first_round` on.
        rounds: Option<usize> = None, ..;
        /// The most threads to use; 0 is the cores that the process may use.
        threads: usize = 0, 0.0..=MAX_THREADS as f64;
        /// The engine to score with. All give the same bits; auto takes the quickest for the model and the batch.
        engine: Engine = Engine::Auto, ..;
        /// The highest instruction set to use. All give the same bits.
        simd: Option<Simd> = None, ..;
        /// Where to walk the trees: on the processor or on an NVIDIA GPU. Both give the same bits.
        device: Device = Device::Cpu, ..;
    }
}
