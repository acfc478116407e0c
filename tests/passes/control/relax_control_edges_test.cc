#include "passes/control/relax_control_edges.h"

#include "tests/passes/harness.h"

namespace planish {
namespace {

class RelaxControlEdgesTest : public PassTest {
 protected:
  RelaxControlEdgesTest() { UsePass("relax-control-edges", RelaxControlEdges); }
};

TEST_F(RelaxControlEdgesTest, NothingWaitsForWhatIsPureAndRunsAnyway) {
  ExpectRewrite(R"(graph(%x: float32[2]) {
    %a = Exp(%x)
    %b = PartitionedCall(%x) {Tout = [float32], f = @f}
    %done = NoOp() after(%a, %b)
    %y = Identity(%a) after(%done)
    return %y, %b
  }
  func @f(%v: float32[*]) {
    %unused = Identity(%v)
    %n = Neg(%v)
    return %n after(%unused, %n)
  })",
                R"(graph(%x: float32[2]) {
    %a = Exp(%x)
    %b = PartitionedCall(%x) {Tout = [float32], f = @f}
    %y = Identity(%a)
    return %y, %b
  }
  func @f(%v: float32[*]) { %n = Neg(%v)  return %n })");
}

TEST_F(RelaxControlEdgesTest, WhatWouldNotRunOtherwiseIsStillWaitedFor) {
  ExpectUnchanged(R"(graph(%x: float32[2], %i: int32[]) {
    %may_fail = Gather(%x, %i)
    %y = Neg(%x) after(%may_fail)
    %target = NoOp()
    return %y after(%target)
  })");
}

TEST_F(RelaxControlEdgesTest, AnEffectStillWaitsForWhatMayFail) {
  ExpectUnchanged(R"(graph(%x: float32[2], %i: int32[]) {
    %may_fail = Gather(%x, %i)
    %log = opaque Record(%x) after(%may_fail)
    return %may_fail after(%log)
  })");
}

TEST_F(RelaxControlEdgesTest, AnEffectStillHappensForEachResultAndBeforeWork) {
  ExpectUnchanged(R"(graph(%x: float32[2]) {
    %log = opaque Record(%x) : float32[2]
    %a = Exp(%log)
    %b = Identity(%x) after(%a)
    return %a, %b
  })");
  ExpectUnchanged(R"(graph(%x: float32[2]) {
    %log = opaque Record(%x) : float32[2]
    %a = Exp(%log)
    %b = Neg(%x) after(%a)
    %y = AddV2(%a, %b)
    return %y
  })");
  ASSERT_OK(Run(R"(graph(%x: float32[2]) {
    %log = opaque Record(%x) : float32[2]
    %a = Exp(%log)
    %b = Neg(%a)
    %y = Identity(%b) after(%a)
    return %y
  })"));
  EXPECT_EQ(Counter("control edges dropped"), 1);
}

TEST_F(RelaxControlEdgesTest, ThePortsOfOneNodeAreFetchedTogether) {
  ASSERT_OK(Run(R"(graph(%x: float32[2]) {
    %log = opaque Record(%x) : float32[2]
    %a = Exp(%log)
    %b = Identity(%x) after(%a)
    return %a as "call:0", %b as "call:1"
  })"));
  EXPECT_EQ(Counter("control edges dropped"), 1);
}

}  // namespace
}  // namespace planish
