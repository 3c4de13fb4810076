//! What several kernels use.

use crate::gpu::device_code;
use crate::learn::quantize::{Scale, Sums};
use crate::{GradientPair, binning};

device_code! {
    "common.cu";
    constants {
        WARP: u32 = 32;
        MOST_BINS: u32 = binning::NARROW_BINS as u32;
        /// In a set of bins.
        BIN_WORDS: u32 = MOST_BINS / u64::BITS;
    }
    records {
        Pair {
            gradient: f32,
            hessian: f32,
        }
        Cell {
            gradient: i64,
            hessian: i64,
            rows: i64,
        }
        /// The steps in a gradient of 1, and in a hessian of 1.
        Steps {
            gradient: f64,
            hessian: f64,
        }
    }
    kernels {}
}

pub(super) fn as_pairs(pairs: &[GradientPair]) -> &[Pair] {
    bytemuck::cast_slice(pairs)
}

impl From<Sums> for Cell {
    fn from(Sums { gradient, hessian, rows }: Sums) -> Self {
        Self { gradient, hessian, rows }
    }
}

impl From<Cell> for Sums {
    fn from(Cell { gradient, hessian, rows }: Cell) -> Self {
        Self { gradient, hessian, rows }
    }
}

impl From<Scale> for Steps {
    fn from(Scale { gradient, hessian, .. }: Scale) -> Self {
        Self { gradient, hessian }
    }
}
