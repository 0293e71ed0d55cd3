// Runs GoogleTest, and tells CTest when every test was skipped.
#include <gtest/gtest.h>

#include <malloc.h>

#include <cstdlib>

int main(int argc, char **argv) {
  constexpr int skipped = 77;
  for (const char *variable : {"TENON_CONFIG", "TENON_DEVICE"}) unsetenv(variable);
  mallopt(M_PERTURB, 0x100);  // New memory is full of NaN, so that reading it unwritten spoils a result.
  testing::InitGoogleTest(&argc, argv);
  if (RUN_ALL_TESTS() != 0) return EXIT_FAILURE;
  const testing::UnitTest &tests = *testing::UnitTest::GetInstance();
  if (tests.successful_test_count() > 0) return EXIT_SUCCESS;
  // A filter that matches nothing is a mistake.
  return tests.skipped_test_count() > 0 ? skipped : EXIT_FAILURE;
}
