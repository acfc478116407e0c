#include "passes/control/inline_functions.h"

#include "absl/strings/substitute.h"
#include "tests/passes/harness.h"

namespace planish {
namespace {

using testing::HasSubstr;

class InlineFunctionsTest : public PassTest {
 protected:
  InlineFunctionsTest() { UsePass("inline-functions", InlineFunctions()); }
};

std::string CallingF(absl::string_view functions) {
  return absl::StrCat(R"(graph(%x: float32[2]) {
    %y = PartitionedCall(%x) {Tout = [float32], f = @f}
    return %y
  })",
                      functions);
}

// @f calls @f1 `calls` times, which calls @f2 as often, and so on.
std::string Tower(int height, int calls) {
  std::string functions;
  for (int level = 0; level < height; ++level) {
    absl::StrAppend(&functions, "func @f", level > 0 ? absl::StrCat(level) : "",
                    "(%v0: float32[*]) {");
    for (int i = 0; i < calls; ++i) {
      absl::SubstituteAndAppend(&functions,
                                "%v$0 = PartitionedCall(%v$1) {Tout = [float32], f = @f$2} ", i + 1,
                                i, level + 1);
    }
    absl::StrAppend(&functions, "return %v", calls, "}");
  }
  absl::StrAppend(&functions, "func @f", height, "(%v: float32[*]) { %e = Exp(%v)  return %e }");
  return CallingF(functions);
}

TEST_F(InlineFunctionsTest, InlinesNestedCallsOfBothKindsAndKeepsTheCallStack) {
  ExpectRewrite(CallingF(R"(
    func @f(%v: float32[*]) {
      %a = StatefulPartitionedCall(%v) {Tout = [float32], f = @g}
      %b = PartitionedCall(%a) {Tout = [float32], f = @g}
      return %b
    }
    func @g(%v: float32[*]) { %e = Exp(%v)  return %e })"),
                R"(graph(%x: float32[2]) {
    %y/a/e = Exp(%x) : float32[2] from(e in a in y)
    %y/b/e = Exp(%y/a/e) : float32[2] from(e in b in y)
    return %y/b/e
  })");
  EXPECT_EQ(Counter("calls inlined"), 3);
}

TEST_F(InlineFunctionsTest, MapsResultsByPositionAndDropsUnusedOnes) {
  ExpectRewrite(R"(graph(%x: float32[2], %i: int32[]) {
    %y = PartitionedCall(%x, %i) {Tout = [int32, float32, float32], f = @f}
    return %y:2, %y
  }
  func @f(%a: float32[*], %b: int32[*]) { %e = Exp(%a)  %n = Neg(%a)  return %b, %e, %n })",
                "graph(%x: float32[2], %i: int32[]) { %y/n = Neg(%x)  return %y/n, %i }");
}

TEST_F(InlineFunctionsTest, KeepsAControlOutputThatNoResultNeeds) {
  ExpectRewrite(CallingF(R"(func @f(%v: float32[*]) {
    %log = opaque Log(%v)
    %e = Exp(%v)
    return %e after(%log)
  })"),
                R"(graph(%x: float32[2]) {
    %y/log = opaque Log(%x)
    %y/e = Exp(%x)
    %y/effects = NoOp() after(%y/log, %y/e)
    %y/output_0 = Identity(%y/e) after(%y/effects)
    return %y/output_0
  })");
}

TEST_F(InlineFunctionsTest, KeepsTheOrderOfEffectsAlongControlEdges) {
  ExpectRewrite(R"(graph() {
    %before = opaque Log()
    %a = StatefulPartitionedCall() after(%before) {Tout = [], f = @f}
    %b = StatefulPartitionedCall() after(%a) {Tout = [], f = @f}
    %last = opaque Log() after(%b)
    return after(%last)
  }
  func @f() {
    %read = opaque Read()
    %write = opaque Write() after(%read)
    return after(%write)
  })",
                R"(graph() {
    %before = opaque Log()
    %a/read = opaque Read() after(%before)
    %a/write = opaque Write() after(%a/read)
    %b/read = opaque Read() after(%a/write)
    %b/write = opaque Write() after(%b/read)
    %last = opaque Log() after(%b/write)
    return after(%last)
  })");
}

TEST_F(InlineFunctionsTest, AnEffectBehindAnUnreadArgumentComesBeforeTheBodys) {
  ExpectRewrite(R"(graph() {
    %write = opaque Write() : float32[]
    %y = StatefulPartitionedCall(%write) {Tout = [float32], f = @f}
    return %y
  }
  func @f(%unread: float32[*]) { %read = opaque Read() : float32[]  return %read })",
                R"(graph() {
    %write = opaque Write() : float32[]
    %y/read = opaque Read() after(%write) : float32[]
    return %y/read
  })");
}

TEST_F(InlineFunctionsTest, ABodyStaysInItsBranch) {
  ExpectRewrite(R"(graph(%x: float32[2], %p: bool[]) {
    %switch = Switch(%x, %p)
    %y = PartitionedCall(%switch:1) {Tout = [float32], f = @f}
    return %y
  }
  func @f(%v: float32[*]) { %c = Const() {value = float32[]{1}}  return %c })",
                R"(graph(%x: float32[2], %p: bool[]) {
    %switch = Switch(%x, %p)
    %y/input_0 = Identity(%switch:1)
    %y/c = Const() after(%y/input_0) {value = float32[]{1}}
    return %y/c
  })");
}

TEST_F(InlineFunctionsTest, ACallThatIsATargetLeavesANodeOfItsName) {
  ExpectRewrite(R"(graph() {
    %init = StatefulPartitionedCall() {Tout = [], f = @f}
    return after(%init)
  }
  func @f() { %write = opaque Write()  return after(%write) })",
                R"(graph() {
    %init/write = opaque Write()
    %init = NoOp() after(%init/write)
    return after(%init)
  })");
}

TEST_F(InlineFunctionsTest, HandsABanOnCompilingToTheBody) {
  ExpectRewrite(
      CallingF("func @f(%v: float32[*]) with {_XlaCompile = false} { %e = Exp(%v)  return %e }"),
      "graph(%x: float32[2]) { %y/e = Exp(%x) {_XlaCompile = false}  return %y/e }");
}

TEST_F(InlineFunctionsTest, HonoursNoinlineOnAFunctionOrACall) {
  ExpectUnchanged(CallingF("func @f(%v: float32[*]) with {_noinline = true} { return %v }"));
  EXPECT_EQ(Refusals(), "node 'y' (PartitionedCall): function 'f' is marked _noinline");
  ExpectUnchanged(R"(graph(%x: float32[2]) {
    %y = PartitionedCall(%x) {Tout = [float32], f = @f, _noinline = true}
    return %y
  }
  func @f(%v: float32[*]) { return %v })");
  EXPECT_EQ(Refusals(), "node 'y' (PartitionedCall): it is marked _noinline");
  ExpectRewrite(CallingF("func @f(%v: float32[*]) with {_noinline = false} { return %v }"),
                "graph(%x: float32[2]) { return %x }");
}

TEST_F(InlineFunctionsTest, InlinesIntoAFunctionThatStays) {
  ExpectRewrite(CallingF(R"(
    func @f(%v: float32[*]) with {_noinline = true} {
      %a = PartitionedCall(%v) {Tout = [float32], f = @g}
      return %a
    }
    func @g(%v: float32[*]) { %e = Exp(%v)  return %e })"),
                CallingF(R"(
    func @f(%v: float32[*]) with {_noinline = true} { %a/e = Exp(%v)  return %a/e })"));
}

TEST_F(InlineFunctionsTest, LeavesFunctionsWhoseBodyCantMove) {
  ExpectUnchanged(CallingF(R"(func @f(%v: float32[*]) with {api_implements = "a"} { return %v })"));
  EXPECT_THAT(Refusals(), HasSubstr("implements an API"));
  ExpectUnchanged(CallingF(R"(func @f(%v: float32[*]) {
    %m = opaque Mystery(%v) outputs("second:0") : float32[*]
    return %m
  })"));
  EXPECT_THAT(Refusals(), HasSubstr("port numbers are unknown"));
  ExpectUnchanged(
      CallingF("func @f(%v: float32[*]) { %e = opaque Enter(%v) : float32[*]  return %e }"));
  EXPECT_THAT(Refusals(), HasSubstr("TensorFlow 1 control flow"));
}

TEST_F(InlineFunctionsTest, LeavesDirectAndMutualRecursion) {
  constexpr absl::string_view kCaller = R"(func @$0(%v: float32[*]) {
    %r = PartitionedCall(%v) {Tout = [float32], f = @$1}
    return %r
  })";
  ExpectUnchanged(CallingF(absl::Substitute(kCaller, "f", "f")));
  EXPECT_THAT(Refusals(), HasSubstr("function 'f' is recursive"));
  ExpectUnchanged(
      CallingF(absl::Substitute(kCaller, "f", "g") + absl::Substitute(kCaller, "g", "f")));
  EXPECT_THAT(Refusals(), HasSubstr("function 'g' is recursive"));
}

TEST_F(InlineFunctionsTest, GoesDeepButNotWithoutBound) {
  ASSERT_OK(Run(Tower(50, 1)));
  EXPECT_EQ(Ops(), "Exp");
  ASSERT_OK(Run(Tower(250, 1)));
  EXPECT_THAT(Refusals(), HasSubstr("calls would nest over the limit call_depth=200"));
}

TEST_F(InlineFunctionsTest, StopsBeforeTheModelExplodes) {
  ASSERT_OK(Run(Tower(3, 600)));
  EXPECT_THAT(Refusals(), HasSubstr("would make the model too large"));
  EXPECT_LT(report().nodes_after, 300'000);
}

TEST_F(InlineFunctionsTest, SpendsLittleOnCallsThatDoubleWithoutEnd) {
  ASSERT_OK(Run(Tower(14, 2)));
  EXPECT_EQ(report().nodes_after, 1 + (1 << 14));
  ASSERT_OK(Run(Tower(60, 2)));
  EXPECT_LT(report().nodes_after, 10'000);
}

}  // namespace
}  // namespace planish
