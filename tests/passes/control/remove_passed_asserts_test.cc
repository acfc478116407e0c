#include "passes/control/remove_passed_asserts.h"

#include "tests/passes/harness.h"

namespace planish {
namespace {

class RemovePassedAssertsTest : public PassTest {
 protected:
  RemovePassedAssertsTest() { UsePass("remove-passed-asserts", RemovePassedAsserts); }
};

TEST_F(RemovePassedAssertsTest, KeepsWhatTheAssertWaitedFor) {
  ASSERT_OK(Run(R"(graph(%v: resource[], %x: float32[]) {
    %write = AssignVariableOp(%v, %x)
    %ok = Const() {value = bool[]{true}}
    %check = Assert(%ok, %x) after(%write)
    %y = Neg(%x) after(%check)
    return %y
  })"));
  EXPECT_THAT(Ops(),
              testing::AllOf(testing::HasSubstr("AssignVariableOp"), testing::HasSubstr("NoOp"),
                             testing::Not(testing::HasSubstr("Assert"))));
  EXPECT_EQ(Counter("asserts removed"), 1);
}

TEST_F(RemovePassedAssertsTest, KeepsAnAssertThatMayFail) {
  ASSERT_OK(Run(R"(graph(%unknown: bool[], %x: float32[]) {
    %never = Const() {value = bool[]{false}}
    %first = Assert(%unknown, %x)
    %second = Assert(%never, %x)
    %y = Neg(%x) after(%first, %second)
    return %y
  })"));
  EXPECT_EQ(Counter("asserts removed"), 0);
}

}  // namespace
}  // namespace planish
