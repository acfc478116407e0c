// Slice: a box within a tensor.

#include <algorithm>
#include <vector>

#include "core/status.h"
#include "ops/array/op_forms.h"
#include "ops/array/register.h"
#include "ops/array/shape_rules.h"

namespace planish::array {
namespace {

// A size of -1 means all that is left.
absl::StatusOr<int64_t> SliceSize(int64_t dim, int64_t begin, int64_t size) {
  const bool fits =
      dim == kUnknownDim || (begin <= dim && size <= dim - std::max<int64_t>(begin, 0));
  if (begin < 0 || size < -1 || !fits) {
    return InvalidArgument("begin ", begin, " and size ", size, " are out of range");
  }
  return size == -1 && dim != kUnknownDim ? dim - begin : size;
}

absl::Status SliceShape(OpContext& op) {
  const Shape& input = op.input_shape(0);
  ASSIGN_OR_RETURN(const IntVector begin, ReadInts(op, 1, "begin", input.rank()));
  ASSIGN_OR_RETURN(const IntVector size, ReadInts(op, 2, "size", input.rank()));
  Dims dims(input.rank(), kUnknownDim);
  for (int axis = 0; size.values && axis < input.rank(); ++axis) {
    const int64_t count = (*size.values)[axis];
    const absl::StatusOr<int64_t> dim = begin.values
                                            ? SliceSize(input[axis], (*begin.values)[axis], count)
                                            : SliceSize(kUnknownDim, 0, count);
    if (!dim.ok()) return WithContext(dim.status(), "axis ", axis, " of ", input.ToString());
    dims[axis] = *dim;
  }
  return SetOutputDims(op, dims);
}

std::vector<SymView> SliceViews(const ViewContext& op, const SymView& input) {
  const SymDims begins = op.Sizes(1);
  const SymDims sizes = op.Sizes(2);
  SymView view = input;
  for (int axis = 0; axis < input.rank(); ++axis) {
    const SymInt rest = input.dims[axis] - begins[axis];
    const SymInt count = op.AssumeAtMost(0, sizes[axis]) ? sizes[axis] : rest;
    op.AssumeAtMost(0, begins[axis]);
    op.AssumeAtMost(count, rest);
    view = view.Sliced(axis, begins[axis], count);
  }
  return {view};
}

}  // namespace

void RegisterSliceOps(OpTable& ops) {
  Add(ops, {.signature = "Slice(input: T, static begin: Index, static size: Index) -> (output: T)",
            .traits = kFreeOperands,
            .shape = SliceShape,
            .free_views = SliceViews});
}

}  // namespace planish::array
