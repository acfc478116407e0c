#include "passes/prepare/drop_asserts.h"

#include "tests/passes/harness.h"

namespace planish {
namespace {

class DropAssertsTest : public PassTest {
 protected:
  DropAssertsTest() { UsePass("drop-asserts", DropAsserts); }
};

TEST_F(DropAssertsTest, DropsChecksAndTheWorkThatOnlyTheyNeed) {
  ASSERT_OK(Run(R"(graph(%x: float32[]) {
    %ok = IsFinite(%x)
    %check = Assert(%ok, %x)
    %n = Neg(%x) after(%check)
    %y = CheckNumerics(%n) {message = "m"}
    return %y
  })"));
  EXPECT_EQ(Ops(), "Neg Identity");
  EXPECT_EQ(Counter("checks dropped"), 2);
}

TEST_F(DropAssertsTest, KeepsAnEffectThatACheckWaitedFor) {
  ASSERT_OK(Run(R"(graph(%v: resource[], %ok: bool[], %x: float32[]) {
    %write = AssignVariableOp(%v, %x)
    %check = Assert(%ok, %x) after(%write)
    %y = Neg(%x) after(%check)
    return %y
  })"));
  EXPECT_EQ(Ops(), "AssignVariableOp NoOp Neg");
}

}  // namespace
}  // namespace planish
