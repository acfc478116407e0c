#include "passes/control/merge_functions.h"

#include "absl/strings/substitute.h"
#include "tests/passes/harness.h"

namespace planish {
namespace {

class MergeFunctionsTest : public PassTest {
 protected:
  MergeFunctionsTest() { UsePass("merge-functions", MergeFunctions); }
};

std::string TwoCallChains(absl::string_view first, absl::string_view second) {
  return absl::Substitute(R"(graph(%x: int32[*]) {
    %c = StatefulPartitionedCall(%x) {f = @f, Tout = [int32]}
    %d = StatefulPartitionedCall(%c) {f = @g, Tout = [int32]}
    return %d
  }
  func @f(%a: int32[*]) {
    %c = StatefulPartitionedCall(%a) {f = @inner_f, Tout = [int32]}
    return %c
  }
  func @g(%b: int32[*]) {
    %d = StatefulPartitionedCall(%b) {f = @inner_g, Tout = [int32]}
    return %d
  }
  func @inner_f(%a: int32[*]) { %y = $0  return %y }
  func @inner_g(%b: int32[*]) { %z = $1  return %z })",
                          first, second);
}

TEST_F(MergeFunctionsTest, MergesCalleesAndThenTheirCallers) {
  ASSERT_OK(Run(TwoCallChains("Neg(%a)", "Neg(%b)")));
  EXPECT_EQ(module().functions.size(), 2);
  EXPECT_EQ(Counter("functions merged"), 2);
}

TEST_F(MergeFunctionsTest, KeepsFunctionsThatDifferOrHaveStateOfTheirOwn) {
  ExpectUnchanged(TwoCallChains("Neg(%a)", "Abs(%b)"));
  ExpectUnchanged(TwoCallChains("Cumsum(%a, %a)", "Cumsum(%b, %b) {reverse = true}"));
  ExpectUnchanged(TwoCallChains("RandomShuffle(%a) {seed = 1}", "RandomShuffle(%b) {seed = 1}"));
}

}  // namespace
}  // namespace planish
