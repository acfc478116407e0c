#include "passes/prepare/lower_references.h"

#include "tests/passes/harness.h"

namespace planish {
namespace {

class LowerReferencesTest : public PassTest {
 protected:
  LowerReferencesTest() {
    UsePass(kLowerReferencesPass, [](Module& module, PassContext& context) {
      return LowerReferences(module)(module, context);
    });
  }
};

TEST_F(LowerReferencesTest, AReferenceIsReadWhenItsUserRuns) {
  ExpectRewrite(R"(graph(%x: float32[2]) {
    %v = VariableV2() {dtype = float32, shape = shape[2]}
    %read = Identity(%v)
    %early = Neg(%read)
    %add = AssignAdd(%v, %x) after(%early)
    %late = Exp(%x) after(%add)
    %y = Mul(%read, %late)
    return %y
  })",
                R"(graph(%x: float32[2]) {
    %v = VarHandleOp() {dtype = float32, shape = shape[2], shared_name = "v"}
    %read = Identity(%v)
    %read/value = ReadVariableOp(%read) {dtype = float32}
    %early = Neg(%read/value)
    %add = AssignAddVariableOp(%v, %x) after(%early)
    %late = Exp(%x) after(%add)
    %read/value_1 = ReadVariableOp(%read) after(%late) {dtype = float32}
    %y = Mul(%read/value_1, %late)
    return %y
  })");
}

TEST_F(LowerReferencesTest, AnAssignmentHandsOnTheVariableAndMayResizeIt) {
  ExpectRewrite(R"(graph(%x: float32[?]) {
    %v = VariableV2() {dtype = float32, shape = shape[2], shared_name = "s"}
    %set = Assign(%v, %x) {validate_shape = false}
    return %set as y after(%set)
  })",
                R"(graph(%x: float32[?]) {
    %v = VarHandleOp() {dtype = float32, shape = shape[*], shared_name = "s"}
    %set/write = AssignVariableOp(%v, %x)
    %set = Identity(%v) after(%set/write)
    %set/value = ReadVariableOp(%set) {dtype = float32}
    return %set/value as y after(%set)
  })");
}

TEST_F(LowerReferencesTest, AVariableThatAnUnknownOpTakesStaysAReference) {
  ASSERT_OK(Run(R"(graph(%x: float32[2]) {
    %kept = VariableV2() {dtype = float32, shape = shape[2]}
    %set = Assign(%kept, %x)
    %lowered = VariableV2() {dtype = float32, shape = shape[2]}
    %read = Identity(%lowered)
    %step = opaque ApplySomething(%kept, %read) : float32[*]
    return after(%set, %step)
  })"));
  EXPECT_EQ(Ops(), "VariableV2 Assign VarHandleOp Identity ReadVariableOp ApplySomething");
}

}  // namespace
}  // namespace planish
