//! The gtest suites in this package's folder, linked with the engine. Empty without the feature `gtest`.

#![cfg(feature = "gtest")]

// Only C++ calls the engine, so nothing else would have it linked.
use ferroboost as _;

/// What a run of the suites came to.
#[derive(Debug)]
#[repr(C)]
pub struct Outcome {
    /// The number of cases that were started.
    pub ran: std::ffi::c_int,
    /// The number of cases that passed, which a skipped one did not.
    pub passed: std::ffi::c_int,
    /// gtest's exit status, which also counts failures outside any case.
    pub status: std::ffi::c_int,
}

unsafe extern "C" {
    /// Runs the cases that `GTEST_FILTER` selects, or all of them.
    ///
    /// # Safety
    /// Call it once, with no other thread at work: the cases fork, set the locale and redirect standard output.
    pub fn run_gtest_suites() -> Outcome;
}
