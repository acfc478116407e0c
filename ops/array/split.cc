// Ops that cut a tensor into parts along an axis.

#include <algorithm>
#include <optional>
#include <vector>

#include "core/status.h"
#include "ops/array/op_forms.h"
#include "ops/array/register.h"
#include "ops/array/shape_rules.h"

namespace planish::array {
namespace {

// The parts have `sizes` along the axis.
absl::Status SetPartShapes(OpContext& op, const Shape& whole, std::optional<int> axis,
                           DimSpan sizes) {
  if (sizes.empty()) return InvalidArgument("num_split must be at least 1");
  Dims dims = axis ? whole.dims() : Dims(whole.rank(), kUnknownDim);
  for (int i = 0; i < op.num_outputs(); ++i) {
    if (axis) dims[*axis] = sizes[i];
    RETURN_IF_ERROR(SetOutputDims(op, dims, i));
  }
  return absl::OkStatus();
}

absl::Status SplitShape(OpContext& op) {
  const Shape& whole = op.input_shape(1);
  ASSIGN_OR_RETURN(const std::optional<int> axis, ReadAxis(op, 0, whole.rank()));
  int64_t size = kUnknownDim;
  if (axis && op.num_outputs() > 0) {
    ASSIGN_OR_RETURN(size, DivideDim(whole[*axis], op.num_outputs(), "the size of the axis"));
  }
  return SetPartShapes(op, whole, axis, Dims(op.num_outputs(), size));
}

// Gives a size of -1 what the others leave of `dim`.
absl::StatusOr<Dims> ResolveSizes(Dims sizes, int64_t dim) {
  if (std::ranges::count(sizes, -1) > 1) return InvalidArgument("only one size may be -1");
  int64_t total = 0;
  for (const int64_t size : sizes) {
    if (size < -1) return InvalidArgument("size_splits has the negative size ", size);
    total = AddDims(total, std::max<int64_t>(size, 0));
  }
  if (dim == kUnknownDim) return sizes;
  const auto wildcard = std::ranges::find(sizes, -1);
  if (wildcard == sizes.end() ? total != dim : total > dim) {
    return InvalidArgument("size_splits add up to ", total, ", but the axis has size ", dim);
  }
  if (wildcard != sizes.end()) *wildcard = dim - total;
  return sizes;
}

absl::Status SplitVShape(OpContext& op) {
  const Shape& whole = op.input_shape(0);
  ASSIGN_OR_RETURN(const IntVector splits, ReadInts(op, 1, "size_splits", op.num_outputs()));
  ASSIGN_OR_RETURN(const std::optional<int> axis, ReadAxis(op, 2, whole.rank()));
  Dims sizes(op.num_outputs(), kUnknownDim);
  if (axis && splits.values) {
    ASSIGN_OR_RETURN(sizes, ResolveSizes(*splits.values, whole[*axis]));
  }
  return SetPartShapes(op, whole, axis, sizes);
}

template <int kAxisInput>
std::vector<SymView> SplitViews(const ViewContext& op, const SymView& whole) {
  const int axis = WrapAxis(op.input_value(kAxisInput)->IntAt(0), whole.rank());
  op.Fixed(whole.dims[axis]);
  std::vector<SymView> parts(op.num_outputs());
  SymInt begin = 0;
  for (int i = 0; i < op.num_outputs(); ++i) {
    parts[i] = whole.Sliced(axis, begin, op.output_shape(i)[axis]);
    begin += parts[i].dims[axis];
  }
  return parts;
}

absl::Status UnpackShape(OpContext& op) {
  const Shape& whole = op.input_shape(0);
  ASSIGN_OR_RETURN(const int axis, CheckAxis(op.attrs().Int("axis"), whole.rank()));
  if (whole[axis] != kUnknownDim && whole[axis] != op.num_outputs()) {
    return InvalidArgument("can't unpack axis ", axis, " of ", whole.ToString(), " into ",
                           op.num_outputs(), " tensors");
  }
  Dims dims = whole.dims();
  dims.erase(dims.begin() + axis);
  for (int i = 0; i < op.num_outputs(); ++i) RETURN_IF_ERROR(SetOutputDims(op, dims, i));
  return absl::OkStatus();
}

std::vector<SymView> UnpackViews(const ViewContext& op, const SymView& whole) {
  const int axis = WrapAxis(op.attrs().Int("axis"), whole.rank());
  op.Fixed(whole.dims[axis]);
  std::vector<SymView> parts(op.num_outputs());
  for (int i = 0; i < op.num_outputs(); ++i) parts[i] = whole.Sliced(axis, i, 1);
  return parts;
}

}  // namespace

void RegisterSplitOps(OpTable& ops) {
  Add(ops, {.signature = "Split(static split_dim: int32, value: T) -> (output: num_split * T)",
            .traits = kLinearDims,
            .shape = SplitShape,
            .source = 1,
            .free_views = SplitViews<0>});
  Add(ops, {.signature = R"(SplitV(value: T, static size_splits: Tlen, static split_dim: int32)
                -> (output: num_split * T) {Tlen: type = int64})",
            .shape = SplitVShape,
            .free_views = SplitViews<2>});
  Add(ops, {.signature = "Unpack(value: T) -> (output: num * T) {axis: int = 0}",
            .traits = kLinearDims,
            .shape = UnpackShape,
            .free_views = UnpackViews});
}

}  // namespace planish::array
