#include "passes/rewrite/rewriter.h"

#include "tests/passes/harness.h"

namespace planish {
namespace {

using testing::HasSubstr;

ValueList CancelNegations(Node& root, Rewrite& rewrite) {
  const Node* inner = rewrite.Match(root.input(0), "Neg");
  return inner != nullptr ? ValueList{inner->input(0)} : ValueList{};
}

ValueList TakeFirstOperand(Node& root, Rewrite& /*rewrite*/) { return {root.input(0)}; }

ValueList SquareAsPower(Node& root, Rewrite& rewrite) {
  rewrite.Constant(Tensor::Scalar(7));
  return {rewrite.Add("Pow", {root.input(0), rewrite.Constant(Tensor::Scalar(2.0f))})};
}

class RewriterTest : public PassTest {
 protected:
  void SetUp() override {
    UseRules({{"negations", {"Neg"}, CancelNegations},
              {"maxima", {"Maximum"}, TakeFirstOperand},
              {"squares", {"Square"}, SquareAsPower}});
  }
  void UseRules(const std::vector<Rule>& rules) {
    UsePass("rules", [=](Module& module, PassContext& context) {
      return ApplyRules(module, context, rules);
    });
  }
};

TEST_F(RewriterTest, RewritesUntilNoRuleFitsInFunctionsToo) {
  ExpectRewrite(R"(graph(%x: float32[2]) {
    %a = Neg(%x)  %m = Maximum(%a, %a)  %b = Neg(%m)
    %y = PartitionedCall(%b) {Tout = [float32], f = @f}
    return %y
  }
  func @f(%v: float32[*]) { %a = Neg(%v)  %b = Neg(%a)  %c = Neg(%b)  return %c })",
                R"(graph(%x: float32[2]) {
    %y = PartitionedCall(%x) {Tout = [float32], f = @f}
    return %y
  }
  func @f(%v: float32[*]) { %c = Neg(%v)  return %c })");
  EXPECT_EQ(Counter("negations"), 2);
}

TEST_F(RewriterTest, NewNodesTakeTheRootsNameAndOriginAndUnusedOnesGo) {
  ExpectRewrite("graph(%x: float32[2]) { %y = Square(%x)  return %y }", R"(graph(%x: float32[2]) {
    %y/Const = Const() {value = float32[]{2}} from(y)
    %y = Pow(%x, %y/Const)
    return %y
  })");
}

TEST_F(RewriterTest, TheReplacementWaitsForSkippedControlEdgesAndDroppedInputs) {
  ExpectRewrite(R"(graph(%x: float32[2]) {
    %check = CheckNumerics(%x) {message = "m"}
    %a = Neg(%x) after(%check)
    %b = Neg(%a)
    %e = Exp(%x)
    %m = Maximum(%x, %e)
    %last = NoOp() after(%m)
    return %b after(%last)
  })",
                R"(graph(%x: float32[2]) {
    %check = CheckNumerics(%x) {message = "m"}
    %b = Identity(%x) after(%check)
    %e = Exp(%x)
    %m = Identity(%x) after(%e)
    %last = NoOp() after(%m)
    return %b after(%last)
  })");
}

TEST_F(RewriterTest, KeepsWhichSideOfASwitchIsLive) {
  ExpectUnchanged(R"(graph(%x: float32[2], %p: bool[]) {
    %s = Switch(%x, %p)
    %m = Maximum(%x, %s:1)
    return %m
  })");
  EXPECT_THAT(Refusals(), HasSubstr("control edges can't keep"));
  ExpectRewrite(R"(graph(%x: float32[2], %p: bool[]) {
    %s = Switch(%x, %p)
    %a = Neg(%s:1)  %b = Neg(%a)
    %c = Const() after(%b) {value = int32[]{1}}
    return %c
  })",
                R"(graph(%x: float32[2], %p: bool[]) {
    %s = Switch(%x, %p)
    %b = Identity(%s:1)
    %c = Const() after(%b) {value = int32[]{1}}
    return %c
  })");
}

TEST_F(RewriterTest, ANewConstantStaysInItsLoopFrame) {
  ExpectRewrite(R"(graph(%x: float32[2]) {
    %in = Enter(%x) {frame_name = "loop"}
    %y = Square(%in)
    %out = Exit(%y)
    return %out
  })",
                R"(graph(%x: float32[2]) {
    %in = Enter(%x) {frame_name = "loop"}
    %y/Const = Const() after(%in) {value = float32[]{2}}
    %y = Pow(%in, %y/Const)
    %out = Exit(%y)
    return %out
  })");
}

TEST_F(RewriterTest, ARuleMeetsAliasesButNoOpaqueOp) {
  for (const char* name : {"Add", "AddV2"}) {
    UseRules({{"sums", {name}, TakeFirstOperand}});
    ExpectRewrite(R"(graph(%x: float32[2]) {
      %a = Add(%x, %x)  %b = AddV2(%a, %a)  %c = opaque AddV2(%b, %b) : float32[2]
      return %c
    })",
                  "graph(%x: float32[2]) { %c = opaque AddV2(%x, %x) : float32[2]  return %c }");
  }
}

TEST_F(RewriterTest, AnUnknownOpFailsThePassUnlessTheBuildLeavesOpsOut) {
  const auto replace = [](Node& root, Rewrite& rewrite) -> ValueList {
    return {rewrite.Add("LeftOut", {rewrite.Add("Abs", {root.input(0)})})};
  };
  const std::string graph = "graph(%x: float32[2]) { %y = Neg(%x)  return %y }";
  UseRules({{"negations", {"Negg"}, CancelNegations}});
  EXPECT_ERROR(Run(graph), "unknown op Negg");
  UseRules({{"replaced", {"Neg"}, replace}});
  EXPECT_ERROR(Run(graph), "unknown op LeftOut");

  static OpTable* const partial = new OpTable;
  AddBuiltinOps(*partial);
  partial->MarkPartial();
  ops_ = &partial->registry();
  UseRules({{"replaced", {"Neg", "LeftOut"}, replace}});
  ExpectUnchanged(graph);
}

TEST_F(RewriterTest, LeavesTargets) {
  ExpectUnchanged("graph(%x: float32[2]) { %a = Neg(%x)  %b = Neg(%a)  return after(%b) }");
}

TEST_F(RewriterTest, StopsARuleThatNeverEnds) {
  UseRules({{"growths", {"Exp"}, [](Node& root, Rewrite& rewrite) {
               return ValueList{rewrite.Add("Exp", {rewrite.Add("Abs", {root.input(0)})})};
             }}});
  ASSERT_OK(Run("graph(%x: float32[2]) { %y = Exp(%x)  return %y }"));
  EXPECT_EQ(Counter("growths"), 16);
}

TEST_F(RewriterTest, AnInvalidNodeFailsThePass) {
  UseRules({{"wrong", {"Neg"}, [](Node& root, Rewrite& rewrite) {
               return ValueList{rewrite.Add("Pow", {root.input(0)})};
             }}});
  EXPECT_ERROR(Run("graph(%x: float32[2]) { %y = Neg(%x)  return %y }"), "rewriting node 'y'");
}

}  // namespace
}  // namespace planish
