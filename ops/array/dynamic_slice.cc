// XLA's slices: the size is fixed, and the start is clamped so that the box always fits.

#include <algorithm>

#include "core/status.h"
#include "core/strided_copy.h"
#include "ops/array/indices.h"
#include "ops/array/register.h"
#include "ops/array/shape_rules.h"

namespace planish::array {
namespace {

absl::Status CheckBox(const OpContext& op, int start, const Shape& box) {
  const Shape& input = op.input_shape(0);
  RETURN_IF_ERROR(CheckIndexType(op.input_dtype(start), "the start"));
  RETURN_IF_ERROR(CheckShape(op, start, "the start", {input.rank()}));
  const auto fits = [](int64_t size, int64_t dim) { return dim == kUnknownDim || size <= dim; };
  if (std::ranges::equal(box.dims(), input.dims(), fits)) return absl::OkStatus();
  return InvalidArgument("a slice of shape ", box.ToString(), " does not fit in ",
                         input.ToString());
}

StridedView BoxWithin(const Shape& whole, const Tensor& start, const Shape& box) {
  StridedView view = StridedView::Dense(whole.dims());
  for (int axis = 0; axis < whole.rank(); ++axis) {
    const int64_t begin = std::clamp<int64_t>(start.IntAt(axis), 0, whole[axis] - box[axis]);
    view = view.Sliced(axis, begin, box[axis]);
  }
  return view;
}

absl::Status SliceShape(OpContext& op) {
  const int rank = op.input_shape(0).rank();
  RETURN_IF_ERROR(CheckShape(op, 2, "size_indices", {rank}));
  ASSIGN_OR_RETURN(Shape box, ReadShape(op, 2, "size_indices"));
  if (!box.has_rank()) box = Shape(Dims(rank, kUnknownDim));
  RETURN_IF_ERROR(CheckBox(op, 1, box));
  return SetOutputDims(op, box.dims());
}

absl::Status RunSlice(const KernelArgs& args) {
  StridedCopy(BoxWithin(args.input(0).shape(), args.input(1), args.output().shape()))
      .Run(args.input(0), args.output(), &args.pool());
  return absl::OkStatus();
}

absl::Status UpdateShape(OpContext& op) {
  RETURN_IF_ERROR(CheckBox(op, 2, op.input_shape(1)));
  return UnchangedShape(op);
}

absl::Status RunUpdate(const KernelArgs& args) {
  const Tensor& update = args.input(1);
  args.output().CopyFrom(args.input(0));
  StridedCopy(StridedView::Dense(update.shape().dims()),
              BoxWithin(args.output().shape(), args.input(2), update.shape()))
      .Run(update, args.output(), &args.pool());
  return absl::OkStatus();
}

}  // namespace

void RegisterDynamicSliceOps(OpTable& ops) {
  ops.Add({.signature = R"(XlaDynamicSlice(input: T, start_indices: Tindices,
               static size_indices: Tindices) -> (output: T))",
           .shape = SliceShape,
           .kernel = [](const KernelSetup&) { return Kernel{RunSlice}; }});
  ops.Add(
      {.signature = "XlaDynamicUpdateSlice(input: T, update: T, indices: Tindices) -> (output: T)",
       .shape = UpdateShape,
       .kernel = [](const KernelSetup&) { return Kernel{RunUpdate}; }});
}

}  // namespace planish::array
