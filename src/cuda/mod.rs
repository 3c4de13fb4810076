//! A round on an NVIDIA GPU, with the processor's bits.
//!
//! Each `.cu` file holds kernels, and the `.rs` file of the same name declares their parameters and launches them. Sums
//! over rows are of integers, so their order is free. Everything in floating point is done in the processor's order.

mod bins;
mod common;
mod histogram;
mod importance;
mod learner;
mod partition;
mod pointwise;
mod ranking;
mod root;
mod scores;
mod search;
mod support;
mod tree;

pub(crate) use self::learner::{DeviceLearner, DeviceRound};
pub(crate) use self::root::{DrawRule, RowDraw};
use crate::gpu::Program;

pub(crate) static TRAINING: Program = Program::of(&[
    common::PART,
    bins::PART,
    pointwise::PART,
    ranking::PART,
    importance::PART,
    partition::PART,
    root::PART,
    histogram::PART,
    search::PART,
    scores::PART,
]);
