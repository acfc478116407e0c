#include "passes/algebra/forward_identities.h"

#include "absl/strings/substitute.h"
#include "tests/passes/harness.h"

namespace planish {
namespace {

class ForwardIdentitiesTest : public PassTest {
 protected:
  ForwardIdentitiesTest() { UsePass("forward-identities", ForwardIdentities); }
};

TEST_F(ForwardIdentitiesTest, RemovesEveryKindOfIdentity) {
  ExpectRewrite(R"(graph(%x: float32[*]) {
    %a = Identity(%x)
    %b = StopGradient(%a)
    %c = PreventGradient(%b)
    %d = Snapshot(%c)
    %e = IdentityN(%d)
    return %e as y
  })",
                "graph(%x: float32[*]) { return %x as y }");
  EXPECT_EQ(Counter("nodes forwarded"), 5);
}

TEST_F(ForwardIdentitiesTest, DropsControlEdgesThatOrderNothing) {
  ExpectRewrite(R"(graph(%x: float32[2]) {
    %w = Const() {value = float32[]{2}}
    %read = Identity(%w)
    %y = Mul(%x, %read)
    %ready = NoOp() after(%read, %x)
    %out = Identity(%y) after(%ready)
    return %out
  })",
                R"(graph(%x: float32[2]) {
    %w = Const() {value = float32[]{2}}
    %y = Mul(%x, %w)
    return %y
  })");
  EXPECT_EQ(Counter("control edges dropped"), 3);
}

TEST_F(ForwardIdentitiesTest, WhoeverWaitedForAnIdentityWaitsForItsInput) {
  ExpectRewrite(R"(graph(%x: float32[2]) {
    %e = Exp(%x)
    %i = Identity(%e)
    %log = opaque Log() after(%i)
    return after(%log)
  })",
                R"(graph(%x: float32[2]) {
    %e = Exp(%x)
    %log = opaque Log() after(%e)
    return after(%log)
  })");
}

TEST_F(ForwardIdentitiesTest, KeepsAnIdentityThatWaitsIsATargetOrReadsAnUnknownOp) {
  ExpectUnchanged(R"(graph(%x: float32[2], %p: bool[]) {
    %log = opaque Log()
    %waits = Identity(%x) after(%log)
    %target = Identity(%x)
    %unknown = opaque Mystery(%x, %p) : float32[2], float32[2]
    %side = Identity(%unknown:1)
    %checked = CheckNumerics(%x) {message = "m"}
    return %waits, %side, %checked after(%target)
  })");
}

TEST_F(ForwardIdentitiesTest, KeepsAnIdentityThatStandsForOneSideOfASwitch) {
  ExpectUnchanged(R"(graph(%p: bool[]) {
    %switch = Switch(%p, %p)
    %pivot = Identity(%switch:1)
    %c = Const() after(%pivot) {value = int32[]{1}}
    return %c
  })");
}

TEST_F(ForwardIdentitiesTest, SplitsAnIdentityNThatOrdersNothing) {
  ExpectRewrite("graph(%x: float32[2]) { %e = Exp(%x)  %n = IdentityN(%e, %x)  return %n:1, %n }",
                "graph(%x: float32[2]) { %e = Exp(%x)  return %x, %e }");
}

TEST_F(ForwardIdentitiesTest, KeepsAnIdentityNThatMakesAnInputRun) {
  ExpectUnchanged(
      "graph(%i: int32[]) { %q = FloorDiv(%i, %i)  %n = IdentityN(%i, %q)  return %n }");
}

TEST_F(ForwardIdentitiesTest, KeepsAnIdentityNThatOrdersEffects) {
  ExpectUnchanged(R"(graph(%x: float32[2]) {
    %checked = CheckNumerics(%x) {message = "m"}
    %n = IdentityN(%x, %checked)
    %log = opaque Log(%n)
    return %n:1 after(%log)
  })");
}

TEST_F(ForwardIdentitiesTest, RemovesAReshapeOnlyIfItCertainlyChangesNothing) {
  const auto removes = [&](absl::string_view from, absl::string_view to) {
    EXPECT_OK(Run(absl::Substitute(R"(graph(%x: float32$0) {
      %shape = Const() {value = int32[2]{$1}}
      %y = Reshape(%x, %shape)
      return %y
    })",
                                   from, to)));
    return Ops().empty();
  };
  EXPECT_TRUE(removes("[2,3]", "2, 3"));
  EXPECT_TRUE(removes("[?,3]", "-1, 3"));
  EXPECT_FALSE(removes("[2,3]", "3, 2"));
  EXPECT_FALSE(removes("[?,3]", "2, 3"));
  EXPECT_FALSE(removes("[?,?]", "-1, 3"));
  EXPECT_FALSE(removes("[*]", "2, 3"));
}

TEST_F(ForwardIdentitiesTest, KeepsAReshapeToAFedShapeWhichMayBeWrong) {
  ExpectUnchanged(
      "graph(%x: float32[?], %shape: int32[1]) { %y = Reshape(%x, %shape)  return %y }");
}

}  // namespace
}  // namespace planish
