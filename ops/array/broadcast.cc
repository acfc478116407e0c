// Ops that repeat a tensor along its axes.

#include <algorithm>
#include <utility>
#include <vector>

#include "core/status.h"
#include "ops/array/op_forms.h"
#include "ops/array/register.h"
#include "ops/array/shape_rules.h"

namespace planish::array {
namespace {

absl::Status BroadcastToShape(OpContext& op) {
  ASSIGN_OR_RETURN(const Shape target, ReadShape(op, 1, "shape"));
  if (!target.has_rank()) return absl::OkStatus();
  const Shape& input = op.input_shape(0);
  const int added = target.rank() - input.rank();
  bool fits = added >= 0;
  for (int axis = 0; fits && axis < input.rank(); ++axis) {
    fits = input[axis] == 1 || Shape{input[axis]}.IsCompatibleWith({target[added + axis]});
  }
  if (fits) return SetOutputDims(op, target.dims());
  return InvalidArgument("can't broadcast ", input.ToString(), " to ", target.ToString());
}

std::vector<SymView> BroadcastToViews(const ViewContext& op, const SymView& input) {
  return {input.BroadcastTo(op.Sizes(1))};
}

absl::StatusOr<Dims> BroadcastTogether(const Dims& a, const Dims& b) {
  const bool a_is_longer = a.size() >= b.size();
  Dims dims = a_is_longer ? a : b;
  const Dims& shorter = a_is_longer ? b : a;
  for (size_t i = 0; i < shorter.size(); ++i) {
    int64_t& dim = dims[dims.size() - shorter.size() + i];
    if (dim == 1) {
      dim = shorter[i];
    } else if (shorter[i] != 1 && shorter[i] != dim) {
      return InvalidArgument("can't broadcast ", Shape(a).ToString(), " with ",
                             Shape(b).ToString());
    }
  }
  return dims;
}

absl::Status BroadcastArgsShape(OpContext& op) {
  ASSIGN_OR_RETURN(const IntVector a, ReadInts(op, 0, "s0"));
  ASSIGN_OR_RETURN(const IntVector b, ReadInts(op, 1, "s1"));
  if (a.values && b.values) RETURN_IF_ERROR(BroadcastTogether(*a.values, *b.values).status());
  const bool is_known = a.size != kUnknownDim && b.size != kUnknownDim;
  return SetOutputDims(op, {is_known ? std::max(a.size, b.size) : kUnknownDim});
}

Dims BroadcastArgsValues(const OpContext& op, int /*output*/) {
  return *BroadcastTogether(op.input_value(0)->ToInts(), op.input_value(1)->ToInts());
}

// The axes of the broadcast shape on which one input has size 1. Equal shapes have none.
Dims BroadcastAxes(const OpContext& op, int input) {
  const Dims own = op.input_value(input)->ToInts();
  const Dims other = op.input_value(1 - input)->ToInts();
  if (own == other) return {};
  const int64_t added = std::max<int64_t>(std::ssize(other) - std::ssize(own), 0);
  Dims axes;
  for (int64_t axis = 0; axis < added + std::ssize(own); ++axis) {
    if (axis < added || own[axis - added] == 1) axes.push_back(axis);
  }
  return axes;
}

absl::Status BroadcastGradientArgsShape(OpContext& op) {
  RETURN_IF_ERROR(BroadcastArgsShape(op));
  const bool is_known = op.input_value(0) != nullptr && op.input_value(1) != nullptr;
  for (const int i : {0, 1}) {
    op.set_output_shape(i, {is_known ? std::ssize(BroadcastAxes(op, i)) : kUnknownDim});
  }
  return absl::OkStatus();
}

absl::Status TileShape(OpContext& op) {
  Dims dims = op.input_shape(0).dims();
  ASSIGN_OR_RETURN(const IntVector multiples, ReadInts(op, 1, "multiples", std::ssize(dims)));
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    const int64_t multiple = multiples.values ? (*multiples.values)[axis] : kUnknownDim;
    if (multiples.values && multiple < 0) {
      return InvalidArgument("multiples has the negative count ", multiple);
    }
    dims[axis] = MultiplyDims(dims[axis], multiple);
  }
  return SetOutputDims(op, dims);
}

// Each axis gets another before it, which counts the repeats and moves nowhere.
std::vector<SymView> TileViews(const ViewContext& op, const SymView& input) {
  const SymDims multiples = op.Sizes(1);
  SymView view;
  for (int axis = 0; axis < input.rank(); ++axis) {
    view.dims.insert(view.dims.end(), {multiples[axis], input.dims[axis]});
    view.strides.insert(view.strides.end(), {0, input.strides[axis]});
  }
  return {view};
}

}  // namespace

void RegisterBroadcastOps(OpTable& ops) {
  Add(ops,
      {.signature = "BroadcastTo(input: T, static shape: Tidx) -> (output: T) {Tidx: type = int32}",
       .traits = kAcceptsUnranked | kRepeatsElements | kShapeFromInput | kFreeOperands,
       .shape = BroadcastToShape,
       .free_views = BroadcastToViews});
  Add(ops, {.signature = "BroadcastArgs(static s0: T, static s1: T) -> (r0: T) {T: type = int32}",
            .traits = kAcceptsUnranked,
            .shape = BroadcastArgsShape,
            .values = BroadcastArgsValues});
  Add(ops, {.signature = R"(BroadcastGradientArgs(static s0: T, static s1: T) -> (r0: T, r1: T)
                {T: type = int32})",
            .traits = kAcceptsUnranked,
            .shape = BroadcastGradientArgsShape,
            .values = BroadcastAxes});
  Add(ops, {.signature = R"(Tile(input: T, static multiples: Tmultiples) -> (output: T)
                {Tmultiples: type = int32})",
            .traits = kRepeatsElements | kFreeOperands,
            .shape = TileShape,
            .free_views = TileViews});
}

}  // namespace planish::array
