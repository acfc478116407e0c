// Ops that join tensors along an axis.

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/status.h"
#include "ops/array/copy_plan.h"
#include "ops/array/op_forms.h"
#include "ops/array/register.h"
#include "ops/array/shape_rules.h"

namespace planish::array {
namespace {

// Which inputs are joined, and along which axis of the output.
struct Joint {
  int first;
  int count;
  int axis;
};

// What is known of the shape that the parts have in common, but for `free_axis`.
absl::StatusOr<Dims> CommonDims(const OpContext& op, int first, int count,
                                std::optional<int> free_axis) {
  Shape common = Shape::OfRank(op.input_shape(first).rank());
  for (int i = first; i < first + count; ++i) {
    Dims dims = op.input_shape(i).dims();
    if (free_axis && *free_axis < std::ssize(dims)) dims[*free_axis] = kUnknownDim;
    const std::optional<Shape> merged = common.MergedWith(Shape(dims));
    if (!merged) {
      return InvalidArgument("value ", i - first, " has shape ", op.input_shape(i).ToString(),
                             ", which does not match ", common.ToString());
    }
    common = *merged;
  }
  return common.dims();
}

absl::Status JoinedShape(OpContext& op, int first, int axis_input) {
  const int count = op.num_inputs() - 1;
  if (count == 0) return InvalidArgument("there is nothing to concatenate");
  const int rank = op.input_shape(first).rank();
  ASSIGN_OR_RETURN(const std::optional<int> axis, ReadAxis(op, axis_input, rank));
  if (!axis) return SetOutputDims(op, Dims(rank, kUnknownDim));
  ASSIGN_OR_RETURN(Dims dims, CommonDims(op, first, count, axis));
  dims[*axis] = 0;
  for (int i = first; i < first + count; ++i) {
    dims[*axis] = AddDims(dims[*axis], op.input_shape(i)[*axis]);
  }
  return SetOutputDims(op, dims);
}

absl::Status ConcatShape(OpContext& op) { return JoinedShape(op, 1, 0); }
absl::Status ConcatV2Shape(OpContext& op) { return JoinedShape(op, 0, op.num_inputs() - 1); }

absl::Status PackShape(OpContext& op) {
  if (op.num_inputs() == 0) return InvalidArgument("there is nothing to pack");
  const int rank = op.input_shape(0).rank() + 1;
  ASSIGN_OR_RETURN(const int axis, CheckAxis(op.attrs().Int("axis"), rank));
  ASSIGN_OR_RETURN(Dims dims, CommonDims(op, 0, op.num_inputs(), std::nullopt));
  dims.insert(dims.begin() + axis, op.num_inputs());
  return SetOutputDims(op, dims);
}

Joint ConcatJoint(const OpContext& op) {
  return {1, op.num_inputs() - 1, WrapAxis(op.input_value(0)->IntAt(0), op.output_shape().rank())};
}

Joint ConcatV2Joint(const OpContext& op) {
  const int count = op.num_inputs() - 1;
  return {0, count, WrapAxis(op.input_value(count)->IntAt(0), op.output_shape().rank())};
}

Joint PackJoint(const OpContext& op) {
  return {0, op.num_inputs(), WrapAxis(op.attrs().Int("axis"), op.output_shape().rank())};
}

// Each part is one row of the result.
absl::Status ParallelConcatShape(OpContext& op) {
  if (op.num_inputs() == 0) return InvalidArgument("there is nothing to concatenate");
  ASSIGN_OR_RETURN(Dims dims, CommonDims(op, 0, op.num_inputs(), std::nullopt));
  if (dims.empty() || !Shape{dims[0]}.IsCompatibleWith({1})) {
    return InvalidArgument("each value must have one row, not shape ", Shape(dims).ToString());
  }
  dims[0] = op.num_inputs();
  return SetOutputDims(op, dims);
}

// Pack's parts lack the axis along which they are joined.
template <typename List>
List PartDims(const OpContext& op, List dims, int axis) {
  if (std::ssize(dims) < op.output_shape().rank()) dims.insert(dims.begin() + axis, 1);
  return dims;
}

Kernel JoinKernel(const KernelSetup& op, Joint joint) {
  const StridedView whole = StridedView::Dense(op.output_shape().dims());
  CopyPlan plan;
  int64_t begin = 0;
  for (int i = joint.first; i < joint.first + joint.count; ++i) {
    const Dims dims = PartDims(op, op.input_shape(i).dims(), joint.axis);
    plan.CopyInput(i, StridedView::Dense(dims), whole.Sliced(joint.axis, begin, dims[joint.axis]));
    begin += dims[joint.axis];
  }
  return std::move(plan).Finish();
}

std::vector<prim::Array> LowerJoin(const LoweringContext& op, Joint joint) {
  std::vector<prim::Array> parts;
  for (int i = joint.first; i < joint.first + joint.count; ++i) {
    if (op.input(i).size() == 0 && op.output_shape().num_elements() > 0) continue;
    parts.push_back(
        prim::Builder::Reshape(op.input(i), PartDims(op, op.input(i).dims, joint.axis)));
  }
  return {op.builder().Concat(parts, joint.axis)};
}

OpSpec JoiningOp(std::string signature, ShapeRule shape, Joint (*joint)(const OpContext&)) {
  return {.signature = std::move(signature),
          .traits = kMovesElements | kInfallible | kLinearDims | kFreeSizes,
          .shape = std::move(shape),
          .kernel = [joint](const KernelSetup& op) { return JoinKernel(op, joint(op)); },
          .lower = [joint](const LoweringContext& op) { return LowerJoin(op, joint(op)); }};
}

absl::Status ConcatOffsetShape(OpContext& op) {
  int64_t rank = kUnknownDim;
  std::vector<Operand> parts;
  for (int i = 1; i < op.num_inputs(); ++i) {
    ASSIGN_OR_RETURN(const IntVector dims, ReadInts(op, i, "each shape", rank));
    ASSIGN_OR_RETURN(const Shape part, ReadShape(op, i, "a shape"));
    rank = dims.size;
    op.set_output_shape(i - 1, {rank});
    if (part.has_rank()) parts.push_back({{DType::kUnknown, part}});
  }
  if (parts.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::optional<int> axis, ReadAxis(op, 0, static_cast<int>(rank)));
  if (!axis) return absl::OkStatus();
  const OpContext concat(op.attrs(), parts, {});
  return CommonDims(concat, 0, concat.num_inputs(), axis).status();
}

// Where one part starts within the concatenation.
Dims ConcatOffsetValues(const OpContext& op, int output) {
  Dims offset(op.input_shape(1)[0]);
  const int axis = WrapAxis(op.input_value(0)->IntAt(0), static_cast<int>(offset.size()));
  for (int i = 1; i <= output; ++i) {
    offset[axis] = AddDims(offset[axis], op.input_value(i)->IntAt(axis));
  }
  return offset;
}

}  // namespace

void RegisterConcatOps(OpTable& ops) {
  ops.Add(JoiningOp("Concat(static concat_dim: int32, values: N * T) -> (output: T)", ConcatShape,
                    ConcatJoint));
  ops.Add(
      JoiningOp("ConcatV2(values: N * T, static axis: Tidx) -> (output: T) {Tidx: type = int32}",
                ConcatV2Shape, ConcatV2Joint));
  ops.Add(JoiningOp("Pack(values: N * T) -> (output: T) {axis: int = 0}", PackShape, PackJoint));
  ops.Add(JoiningOp("ParallelConcat(values: N * T) -> (output: T) {shape: shape}",
                    ParallelConcatShape,
                    [](const OpContext& op) { return Joint{0, op.num_inputs(), 0}; }));
  Add(ops, {.signature = R"(ConcatOffset(static concat_dim: int32, static shape: N * shape_type)
                -> (offset: N * shape_type) {shape_type: type = int32})",
            .shape = ConcatOffsetShape,
            .values = ConcatOffsetValues});
}

}  // namespace planish::array
