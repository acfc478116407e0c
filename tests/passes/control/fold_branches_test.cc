#include "passes/control/fold_branches.h"

#include "absl/strings/substitute.h"
#include "tests/passes/harness.h"

namespace planish {
namespace {

class FoldBranchesTest : public PassTest {
 protected:
  void SetUp() override { UsePass("fold-branches", FoldBranches()); }
};

TEST_F(FoldBranchesTest, DropsTheDeadSideOfASwitch) {
  ExpectRewrite(R"(graph(%x: float32[2]) {
    %no = Const() {value = bool[]{false}}
    %side = Switch(%x, %no)
    %a = Neg(%side)
    %b = opaque Train(%side:1) : float32[2]
    %y = Merge(%b, %a)
    return %y, %y:1
  })",
                R"(graph(%x: float32[2]) {
    %side = Identity(%x)
    %a = Neg(%side)
    %y = Identity(%a)
    %y_1 = Const() after(%y) {value = int32[]{1}}
    return %y, %y_1
  })");
}

TEST_F(FoldBranchesTest, KeepsAnEffectThatOnlyTheDeadSideNeeded) {
  ASSERT_OK(Run(R"(graph(%x: float32[2]) {
    %no = Const() {value = bool[]{false}}
    %checked = CheckNumerics(%x) {message = "m"}
    %live = Switch(%x, %no)
    %dead = Switch(%checked, %no)
    %y = Merge(%live, %dead:1)
    return %y
  })"));
  EXPECT_EQ(Ops(), "CheckNumerics Identity Identity");
}

TEST_F(FoldBranchesTest, LeavesWhatMustFailWhenItRuns) {
  ExpectUnchanged(R"(graph(%x: float32[2]) {
    %no = Const() {value = bool[]{false}}
    %two = Const() {value = bool[2]{true}}
    %dead = Switch(%x, %no)
    %wrong = Switch(%x, %two)
    return %dead:1, %wrong:1
  })");
}

TEST_F(FoldBranchesTest, CallsOrInlinesTheChosenBranch) {
  const auto model = [](const char* selector, const char* node) {
    return absl::Substitute(R"(graph(%x: float32[2]) {
      %s = Const() {value = $0}
      %y = $1
      return %y
    }
    func @exp(%v: float32[*]) { %r = Exp(%v)  return %r }
    func @neg(%v: float32[*]) { %r = Neg(%v)  return %r })",
                            selector, node);
  };
  const char* conditional = "If(%s, %x) {Tout = [float32], then_branch = @exp, else_branch = @neg}";
  ASSERT_OK(Run(model("bool[]{true}", conditional)));
  EXPECT_EQ(Ops(), "StatefulPartitionedCall");
  options_.do_function_inlining = true;
  ASSERT_OK(Run(model("bool[]{true}", conditional)));
  EXPECT_EQ(Ops(), "Exp");
  ASSERT_OK(Run(model("int32[]{-1}", "Case(%s, %x) {Tout = [float32], branches = [@exp, @neg]}")));
  EXPECT_EQ(Ops(), "Neg");
}

TEST_F(FoldBranchesTest, InlinesWithinOneBudgetForAllItsRuns) {
  const auto chain = [](const char* step) {
    std::string text;
    for (int i = 0; i < 600; ++i) absl::SubstituteAndAppend(&text, step, i + 1, i);
    return text;
  };
  UsePass("twice", [pass = FoldBranches()](Module& module, PassContext& context) mutable {
    const absl::StatusOr<bool> first = pass(module, context);
    return first.ok() ? pass(module, context) : first;
  });
  options_.do_function_inlining = true;
  ASSERT_OK(Run(absl::Substitute(
      R"(graph(%x: float32[2]) {
        %yes = Const() {value = bool[]{true}}
        %y = If(%yes, %x, %yes) {Tout = [float32], then_branch = @wide, else_branch = @wide}
        return %y
      }
      func @long(%v0: float32[*]) { $0 return %v600 }
      func @wide(%v0: float32[*], %p: bool[*]) {
        $1
        %r = If(%p, %v600) {Tout = [float32], then_branch = @long, else_branch = @long}
        return %r
      })",
      chain("%v$0 = Exp(%v$1)\n"),
      chain("%v$0 = PartitionedCall(%v$1) {Tout = [float32], f = @long}\n"))));
  EXPECT_THAT(Ops(), testing::Not(testing::HasSubstr("If")));
  EXPECT_LT(report().nodes_after, 300'000);
}

}  // namespace
}  // namespace planish
