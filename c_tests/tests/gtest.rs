//! Runs the gtest suites.

#[test]
fn every_gtest_case_passes() {
    // SAFETY: this is the only test of its process.
    let outcome = unsafe { ferroboost_c_tests::run_gtest_suites() };
    assert!(outcome.ran > 0, "no gtest case ran");
    assert!(outcome.passed == outcome.ran && outcome.status == 0, "{outcome:?}");
}
