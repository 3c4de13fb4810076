// The entry point through which the Rust test runs the suites.

#include <gtest/gtest.h>

struct Outcome {
  int ran;
  int passed;
  int status;
};

extern "C" Outcome run_gtest_suites() {
  testing::InitGoogleTest();
  const int status = RUN_ALL_TESTS();
  const testing::UnitTest &run = *testing::UnitTest::GetInstance();
  return {run.test_to_run_count(), run.successful_test_count(), status};
}
