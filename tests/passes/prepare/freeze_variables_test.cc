#include "passes/prepare/freeze_variables.h"

#include "absl/strings/substitute.h"
#include "tests/passes/harness.h"

namespace planish {
namespace {

constexpr char kDeclaration[] = "%v = VarHandleOp() {dtype = float32, shape = shape[2]}";

class FreezeVariablesTest : public PassTest {
 protected:
  FreezeVariablesTest() {
    UsePass("freeze-variables", FreezeVariables{[this](const std::string&) { return value_; }});
  }

  // "$0" declares %v.
  static std::string With(absl::string_view text) { return absl::Substitute(text, kDeclaration); }

  void ExpectNotFrozen(absl::string_view text) {
    SCOPED_TRACE(text);
    ASSERT_OK(Run(With(text)));
    EXPECT_EQ(Counter("variables frozen"), 0);
  }

  const Tensor value_ = Tensor::Vector<float>({1, 2});
};

TEST_F(FreezeVariablesTest, ReadersBecomeOpsOnTheSameBytes) {
  ExpectRewrite(With(R"(graph(%i: int32[3]) {
    $0
    %read = ReadVariableOp(%v) {dtype = float32}
    %some = ResourceGather(%v, %i) {dtype = float32}
    %shape = VariableShape(%v)
    return %read, %some, %shape
  })"),
                R"(graph(%i: int32[3]) {
    %v = Const() {value = float32[2]{1, 2}}
    %read = Identity(%v)
    %some = Identity(%v)
    %some_1 = Gather(%some, %i)
    %shape = Identity(%v)
    %shape_1 = Shape(%shape)
    return %read, %some_1, %shape_1
  })");
  EXPECT_EQ(module().main.Operations()[0]->output()->constant()->raw(), value_.raw());
}

TEST_F(FreezeVariablesTest, AFunctionGetsAVariantForFrozenAndForLiveVariables) {
  ExpectRewrite(With(R"(graph(%x: float32[2]) {
    $0
    %live = VarHandleOp() {dtype = float32, shape = shape[2]}
    %set = AssignVariableOp(%live, %x)
    %a = PartitionedCall(%v) {Tout = [float32], f = @f}
    %b = PartitionedCall(%live) after(%set) {Tout = [float32], f = @f}
    return %a, %b
  }
  func @f(%h: resource[*]) { %r = ReadVariableOp(%h) {dtype = float32}  return %r })"),
                R"(graph(%x: float32[2]) {
    %v = Const() {value = float32[2]{1, 2}}
    %live = VarHandleOp() {dtype = float32, shape = shape[2]}
    %set = AssignVariableOp(%live, %x)
    %a = PartitionedCall(%v) {Tout = [float32], f = @f_1}
    %b = PartitionedCall(%live) after(%set) {Tout = [float32], f = @f_2}
    return %a, %b
  }
  func @f_1(%h: float32[*]) { %r = Identity(%h)  return %r }
  func @f_2(%h: resource[*]) {
    %r = ReadVariableOp(%h) {dtype = float32}
    %r_1 = EnsureShape(%r) {shape = shape[2]}
    return %r_1
  })");
  EXPECT_EQ(Refusals(), "node 'live' (VarHandleOp): it may be written");
}

TEST_F(FreezeVariablesTest, TheValueGoesThroughALoopInTheHandlesPlace) {
  ExpectRewrite(With(R"(graph(%x: float32[2]) {
    $0
    %loop = While(%x, %v) {cond = @cond, body = @body, output_shapes = [shape[2], shape[]]}
    %last = ReadVariableOp(%loop:1) {dtype = float32}
    return %loop, %last
  }
  func @body(%a: float32[*], %h: resource[*]) {
    %r = ReadVariableOp(%h) {dtype = float32}
    %m = Mul(%a, %r)
    return %m, %h
  }
  func @cond(%a: float32[*], %h: resource[*]) { return %a })"),
                R"(graph(%x: float32[2]) {
    %v = Const() {value = float32[2]{1, 2}}
    %loop = While(%x, %v) {cond = @cond_1, body = @body_1, output_shapes = [shape[2], shape[*]]}
    %last = Identity(%loop:1)
    return %loop, %last
  }
  func @body_1(%a: float32[*], %h: float32[*]) { %r = Identity(%h)  %m = Mul(%a, %r)  return %m, %h }
  func @cond_1(%a: float32[*], %h: float32[*]) { return %a })");
}

TEST_F(FreezeVariablesTest, WhatMayBeWrittenStays) {
  // Through a handle that a function hands back.
  ExpectNotFrozen(R"(graph(%x: float32[2]) {
    $0
    %h = PartitionedCall(%v) {Tout = [resource], f = @same}
    %call = PartitionedCall(%h, %x) {Tout = [], f = @write}
    return after(%call)
  }
  func @same(%h: resource[*]) { %i = Identity(%h)  return %i }
  func @write(%h: resource[*], %x: float32[*]) {
    %set = AssignVariableOp(%h, %x)
    return after(%set)
  })");
  // Under another node with the same shared name.
  ExpectNotFrozen(R"(graph(%x: float32[2]) {
    $0
    %alias = VarHandleOp() {dtype = float32, shape = shape[2], shared_name = "v"}
    %set = AssignVariableOp(%alias, %x)
    %r = ReadVariableOp(%v) after(%set) {dtype = float32}
    return %r
  })");
  // Out of only one branch.
  ExpectNotFrozen(R"(graph(%p: bool[]) {
    $0
    %other = VarHandleOp() {dtype = float32, shape = shape[2]}
    %h = If(%p, %v, %other) {Tout = [resource], then_branch = @first, else_branch = @second}
    %r = ReadVariableOp(%h) {dtype = float32}
    return %r
  }
  func @first(%a: resource[*], %b: resource[*]) { return %a }
  func @second(%a: resource[*], %b: resource[*]) { return %b })");
  ExpectNotFrozen("graph() { $0  %u = opaque Unknown(%v)  return after(%u) }");
  ExpectNotFrozen("graph() { $0  return %v }");
  ExpectNotFrozen(R"(graph(%fed: resource[], %x: float32[2]) {
    $0
    %set = AssignVariableOp(%fed, %x)
    %r = ReadVariableOp(%v) after(%set) {dtype = float32}
    return %r
  })");
}

TEST_F(FreezeVariablesTest, ReadingAnotherTypeIsAnError) {
  EXPECT_ERROR(Run(With("graph() { $0  %r = ReadVariableOp(%v) {dtype = int32}  return %r }")),
               "node 'r' (ReadVariableOp): the variable holds float32, not int32");
}

}  // namespace
}  // namespace planish
