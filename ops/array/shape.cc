// Ops that report their inputs' shapes.

#include "ops/array/op_forms.h"
#include "ops/array/register.h"

namespace planish::array {
namespace {

absl::Status ShapeShape(OpContext& op) {
  for (int i = 0; i < op.num_outputs(); ++i) {
    const Shape& shape = op.input_shape(i);
    op.set_output_shape(i, {shape.has_rank() ? shape.rank() : kUnknownDim});
  }
  return absl::OkStatus();
}

absl::Status ScalarShape(OpContext& op) {
  op.set_output_shape(0, {});
  return absl::OkStatus();
}

Dims ShapeValues(const OpContext& op, int output) { return op.input_shape(output).dims(); }
Dims SizeValues(const OpContext& op, int /*output*/) { return {op.input_shape(0).num_elements()}; }
Dims RankValues(const OpContext& op, int /*output*/) { return {op.input_shape(0).rank()}; }

std::vector<prim::Array> LowerShape(const LoweringContext& op) {
  prim::Builder& b = op.builder();
  std::vector<prim::Array> shapes;
  for (const prim::Array& input : op.inputs()) {
    std::vector<prim::Array> dims;
    for (const SymInt& dim : input.dims)
      dims.push_back(prim::Builder::Reshape(b.SizeValue(op.output_dtype(), dim), {1}));
    if (dims.empty()) {
      b.Refuse("an empty tensor is not compiled");
      return {};
    }
    shapes.push_back(b.Concat(dims, 0));
  }
  return shapes;
}

std::vector<prim::Array> LowerSize(const LoweringContext& op) {
  return {op.builder().SizeValue(op.output_dtype(), op.input(0).size())};
}

}  // namespace

void RegisterShapeOps(OpTable& ops) {
  constexpr Traits kTraits = kReadsOnlyShapes | kAcceptsUnranked | kFreeSizes;
  Add(ops, {.signature = "Shape(input: T) -> (output: out_type) {out_type: type = int32}",
            .traits = kTraits,
            .shape = ShapeShape,
            .values = ShapeValues,
            .lower = LowerShape});
  Add(ops, {.signature = "ShapeN(input: N * T) -> (output: N * out_type) {out_type: type = int32}",
            .traits = kTraits,
            .shape = ShapeShape,
            .values = ShapeValues,
            .lower = LowerShape});
  Add(ops, {.signature = "Size(input: T) -> (output: out_type) {out_type: type = int32}",
            .traits = kTraits,
            .shape = ScalarShape,
            .values = SizeValues,
            .lower = LowerSize});
  Add(ops, {.signature = "Rank(input: T) -> (output: int32)",
            .traits = kTraits,
            .shape = ScalarShape,
            .values = RankValues});
}

}  // namespace planish::array
