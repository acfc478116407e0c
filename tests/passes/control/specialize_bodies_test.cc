#include "passes/control/specialize_bodies.h"

#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "tests/passes/harness.h"

namespace planish {
namespace {

class SpecializeBodiesTest : public PassTest {
 protected:
  void SetUp() override { UsePass("specialize-bodies", SpecializeBodies()); }

  std::string ResultShapes() const {
    return absl::StrJoin(module().main.results(), " ", [](std::string* out, const Value* result) {
      *out += result->shape().ToString();
    });
  }
};

TEST_F(SpecializeBodiesTest, ALoopKeepsTheShapesAndConstantsThatNoIterationChanges) {
  ASSERT_OK(Run(R"(graph(%x: float32[1,2]) {
    %w = Const() {value = float32[2,2]{1, 2, 3, 4}}
    %loop = While(%x, %w, %x, %w) {cond = @cond, body = @body, output_shapes = [shape[7]]}
    return %loop, %loop:1, %loop:2, %loop:3
  }
  func @cond(%h: float32[*], %w: float32[*], %all: float32[*], %u: float32[*]) { return %h }
  func @body(%h: float32[*], %w: float32[*], %all: float32[*], %u: float32[*]) {
    %next = MatMul(%h, %w)
    %axis = Const() {value = int32[]{0}}
    %more = ConcatV2(%all, %next, %axis)
    %negated = Neg(%u)
    return %next, %w, %more, %negated
  })"));
  EXPECT_EQ(ResultShapes(), "[1,2] [2,2] [?,2] [2,2]");
  const Graph& body = module().functions.at("body").body;
  EXPECT_NE(body.results()[0]->node()->input(1)->constant(), nullptr);
  EXPECT_EQ(body.results()[3]->node()->input(0)->constant(), nullptr);
  EXPECT_EQ(body.parameters()[2]->output()->shape(), Shape({kUnknownDim, 2}));
}

TEST_F(SpecializeBodiesTest, ShapesGoThroughLists) {
  ASSERT_OK(Run(R"(graph(%x: float32[5,2,3], %i: int32[]) {
    %partial = Const() {value = int32[2]{-1, 3}}
    %five = Const() {value = int32[]{5}}
    %in = TensorListFromTensor(%x, %partial)
    %out = TensorListReserve(%partial, %five) {element_dtype = float32}
    %loop = While(%i, %in, %out) {cond = @cond, body = @body}
    %y = TensorListStack(%loop:2, %partial) {element_dtype = float32}
    %z = Exp(%y)
    return %z
  }
  func @cond(%i: int32[*], %in: variant[*], %out: variant[*]) { return %i }
  func @body(%i: int32[*], %in: variant[*], %out: variant[*]) {
    %any = Const() {value = int32[]{-1}}
    %row = TensorListGetItem(%in, %i, %any) {element_dtype = float32}
    %shape = Shape(%row)
    %same = Reshape(%row, %shape)
    %set = TensorListSetItem(%out, %i, %same)
    return %i, %in, %set
  })"));
  EXPECT_EQ(ResultShapes(), "[5,2,3]");
}

TEST_F(SpecializeBodiesTest, EachCallerGetsItsOwnCopyAndBranchesMustAgree) {
  ASSERT_OK(Run(R"(graph(%p: bool[], %x: float32[2,3], %y: float32[4]) {
    %a = If(%p, %x) {Tout = [float32], then_branch = @neg, else_branch = @row}
    %b = PartitionedCall(%y) {Tout = [float32], f = @neg}
    return %a, %b
  }
  func @neg(%v: float32[*]) { %r = Neg(%v)  return %r }
  func @row(%v: float32[*]) { %r = Const() {value = float32[1,3]{0}}  return %r })"));
  EXPECT_EQ(ResultShapes(), "[?,3] [4]");
  EXPECT_EQ(module().functions.size(), 3);
}

TEST_F(SpecializeBodiesTest, LeavesARecursiveFunction) {
  ExpectUnchanged(R"(graph(%x: float32[2]) {
    %y = PartitionedCall(%x) {Tout = [float32], f = @f}
    return %y
  }
  func @f(%v: float32[*]) { %r = PartitionedCall(%v) {Tout = [float32], f = @f}  return %r })");
}

TEST_F(SpecializeBodiesTest, DeepNestingTakesBoundedWork) {
  constexpr int kDepth = 60;
  std::string text = R"(
    graph(%x: int32[]) { %y = While(%x) {cond = @cond, body = @f0}  return %y }
    func @cond(%v: int32[*]) { return %v })";
  for (int i = 0; i < kDepth; ++i) {
    absl::SubstituteAndAppend(&text, R"(func @f$0(%v: int32[*]) {
      %a = While(%v) {cond = @cond, body = @f$1}
      %b = While(%a) {cond = @cond, body = @f$1}
      return %b
    })",
                              i, i + 1);
  }
  absl::SubstituteAndAppend(&text, "func @f$0(%v: int32[*]) { return %v }", kDepth);
  ASSERT_OK(Run(text));
  EXPECT_LT(module().CountNodes(), 100'000);
}

}  // namespace
}  // namespace planish
