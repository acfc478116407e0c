#include "passes/control/trim_bodies.h"

#include "tests/passes/harness.h"

namespace planish {
namespace {

class TrimBodiesTest : public PassTest {
 protected:
  TrimBodiesTest() { UsePass("trim-bodies", TrimBodies); }
};

TEST_F(TrimBodiesTest, DropsUnreadResultsAndTheirArguments) {
  ExpectRewrite(R"(graph(%x: float32[], %y: float32[]) {
    %c = PartitionedCall(%x, %y) {f = @f, Tout = [float32, float32]}
    return %c:1 as out
  }
  func @f(%a: float32[], %b: float32[]) {
    %e = Exp(%a)
    %n = Neg(%b)
    return %e, %n
  })",
                R"(graph(%x: float32[], %y: float32[]) {
    %c = PartitionedCall(%y) {f = @f, Tout = [float32]}
    return %c as out
  }
  func @f(%b: float32[]) {
    %n = Neg(%b)
    return %n
  })");
}

TEST_F(TrimBodiesTest, KeepsWhatAnotherCallerReads) {
  ExpectUnchanged(R"(graph(%x: float32[]) {
    %c = PartitionedCall(%x) {f = @f, Tout = [float32, float32]}
    %d = PartitionedCall(%c) {f = @f, Tout = [float32, float32]}
    return %d:1
  }
  func @f(%a: float32[]) {
    %e = Exp(%a)
    return %e, %a
  })");
}

TEST_F(TrimBodiesTest, AnEffectBehindAnUnreadResultStillHappens) {
  ASSERT_OK(Run(R"(graph(%x: float32[], %y: float32[]) {
    %c = StatefulPartitionedCall(%x, %y) {f = @f, Tout = [float32, float32]}
    return %c:1
  }
  func @f(%a: float32[], %b: float32[]) {
    %checked = CheckNumerics(%a) {message = "m"}
    return %checked, %b
  })"));
  const Graph& body = module().functions.at("f").body;
  EXPECT_EQ(body.results().size(), 1);
  ASSERT_EQ(body.control_results().size(), 1);
  EXPECT_TRUE(body.control_results()[0]->Is("CheckNumerics"));
}

TEST_F(TrimBodiesTest, DropsLoopVariablesThatOnlyFeedThemselves) {
  ExpectRewrite(R"(graph(%n: int32[], %x: float32[]) {
    %y = While(%n, %x, %x, %x) {cond = @cond, body = @body}
    return %y:3 as out
  }
  func @cond(%i: int32[], %log: float32[], %step: float32[], %v: float32[]) {
    %more = Cast(%i) {DstT = bool}
    return %more
  }
  func @body(%i: int32[], %log: float32[], %step: float32[], %v: float32[]) {
    %none = ZerosLike(%i)
    %longer = AddV2(%log, %v)
    %next = AddV2(%v, %step)
    return %none, %longer, %step, %next
  })",
                R"(graph(%n: int32[], %x: float32[]) {
    %y = While(%n, %x, %x) {cond = @cond, body = @body}
    return %y:2 as out
  }
  func @cond(%i: int32[], %step: float32[], %v: float32[]) {
    %more = Cast(%i) {DstT = bool}
    return %more
  }
  func @body(%i: int32[], %step: float32[], %v: float32[]) {
    %none = ZerosLike(%i)
    %next = AddV2(%v, %step)
    return %none, %step, %next
  })");
}

}  // namespace
}  // namespace planish
