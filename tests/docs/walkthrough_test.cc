// Debian's Bazel can't load the rule for shell tests, so this runs the script.

#include <cstdlib>

#include "gtest/gtest.h"

TEST(WalkthroughTest, ItsListingsAreWhatItsCommandWrites) {
  EXPECT_EQ(std::system("tests/docs/walkthrough.sh planish"), 0);
}
