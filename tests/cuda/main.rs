//! `device=cuda` against the processor, bit for bit.
//!
//! The kernels run under the emulator, or with FERRO_TEST_GPU=1 on a real device. The tests in `emulated` need the
//! emulator's gauges, and the one in `nvrtc` needs NVIDIA's compiler and a process of its own.

#[allow(dead_code, reason = "the engine's tests use the rest")]
#[path = "../engine/common.rs"]
mod common;
mod device;
mod emulated;
mod life_cycle;
mod nvrtc;
mod ranking;
mod scoring;
mod training;
