#include "passes/prepare/restore_names.h"

#include "tests/passes/harness.h"

namespace planish {
namespace {

class RestoreNamesTest : public PassTest {
 protected:
  RestoreNamesTest() { UsePass(kRestoreNamesPass, RestoreNames); }
};

TEST_F(RestoreNamesTest, RenamesAProducerOnceAndThenAddsIdentities) {
  ExpectRewrite(R"(graph(%"x:0": float32[?]) { %e = Exp(%"x:0")  return %e as "a:0", %e as b })",
                R"(graph() {
    %x = Placeholder() {dtype = float32, shape = shape[?]}
    %a = Exp(%x)
    %b = Identity(%a)
    return after(%x, %a, %b)
  })");
  EXPECT_EQ(Counter("identities added"), 1);
}

TEST_F(RestoreNamesTest, NeverRenamesAFeedStateOrAnotherFetch) {
  ExpectRewrite(R"(graph(%x: float32[2]) {
    %v = opaque VariableV2() : float32[2]
    %z = Exp(%x)
    return %x as a, %v as b, %z as c, %z as z
  })",
                R"(graph() {
    %x = Placeholder() {dtype = float32, shape = shape[2]}
    %v = opaque VariableV2() : float32[2]
    %z = Exp(%x)
    %a = Identity(%x)
    %b = Identity(%v)
    %c = Identity(%z)
    return after(%x, %a, %b, %c, %z)
  })");
}

TEST_F(RestoreNamesTest, PutsEachFetchOnItsPort) {
  ExpectRewrite(R"(graph() {
    %a = Const() {value = int32[]{1}}
    %b = Const() {value = float32[]{2}}
    return %a as y, %b as "y:2"
  })",
                R"(graph() {
    %a = Const() {value = int32[]{1}}
    %b = Const() {value = float32[]{2}}
    %y = IdentityN(%a, %b, %b)
    return after(%y)
  })");
}

TEST_F(RestoreNamesTest, PutsAFeedOnItsPort) {
  ExpectRewrite(R"(graph(%"s:1": float32[*]) { %y = Exp(%"s:1")  return %y as y })", R"(graph() {
    %s/feed_1 = Placeholder() {dtype = float32}
    %s = IdentityN(%s/feed_1, %s/feed_1)
    %y = Exp(%s:1)
    return after(%s, %y)
  })");
}

TEST_F(RestoreNamesTest, AFetchTakesItsNameFromANodeThatOnlyHappensToHaveIt) {
  ASSERT_OK(Run("graph(%x: float32[2]) { %y = Neg(%x)  %e = Exp(%y)  return %e as y }"));
  ASSERT_EQ(Ops(), "Placeholder Neg Exp");
  EXPECT_EQ(module().main.Operations()[1]->name(), "y_1");
  EXPECT_EQ(module().main.Operations()[2]->name(), "y");
}

TEST_F(RestoreNamesTest, KeepsATarget) {
  ExpectUnchanged("graph() { %init = opaque Write()  return after(%init) }");
}

TEST_F(RestoreNamesTest, RejectsAFeedOfUnknownType) {
  EXPECT_ERROR(Run("graph(%m: unknown[*]) { %log = opaque Log(%m)  return after(%log) }"),
               "can't keep the name 'm'");
}

}  // namespace
}  // namespace planish
