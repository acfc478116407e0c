#include "ops/sparse/sparse_tensor.h"

#include <optional>
#include <utility>

#include "absl/strings/str_join.h"
#include "core/status.h"
#include "ops/array/indices.h"
#include "ops/array/order_keys.h"
#include "ops/array/shape_rules.h"
#include "ops/support/allocating.h"

namespace planish::sparse {

absl::StatusOr<SparseSize> CheckSparse(const OpContext& op, int indices, int values, int shape) {
  RETURN_IF_ERROR(array::CheckIndexType(op.input_dtype(indices), "indices"));
  RETURN_IF_ERROR(array::CheckRank(op, values, "values", 1));
  RETURN_IF_ERROR(array::CheckRank(op, shape, "the shape", 1));
  const Shape expected = {op.input_shape(values)[0], op.input_shape(shape)[0]};
  const std::optional<Shape> merged = op.input_shape(indices).MergedWith(expected);
  if (merged) return SparseSize{(*merged)[0], (*merged)[1]};
  return InvalidArgument("indices must have shape ", expected.ToString(), ", not ",
                         op.input_shape(indices).ToString());
}

absl::Status CheckHasRows(int64_t rank) {
  if (rank == kUnknownDim || rank >= 2) return absl::OkStatus();
  return InvalidArgument("the rank must be 2 or more, not ", rank);
}

void SetSparseShapes(OpContext& op, SparseSize size, int first, int stride) {
  op.set_output_shape(first, {size.entries, size.rank});
  op.set_output_shape(first + stride, {size.entries});
  if (first + 2 * stride < op.num_outputs()) op.set_output_shape(first + 2 * stride, {size.rank});
}

absl::StatusOr<SparseTensor> SparseTensor::Of(const Tensor& indices, const Tensor& values,
                                              const Tensor& shape) {
  SparseTensor tensor{.values = values, .dims = shape.ToInts()};
  for (const int64_t dim : tensor.dims) {
    if (dim < 0) return InvalidArgument("the shape has the negative size ", dim);
  }
  ASSIGN_OR_RETURN(tensor.indices, Converted(indices, DType::kInt64));
  return tensor;
}

absl::StatusOr<SparseTensor> SparseTensor::Make(DimSpan coordinates, Tensor values, Dims dims) {
  ASSIGN_OR_RETURN(Tensor indices,
                   FromInts(DType::kInt64, {values.size(), std::ssize(dims)}, coordinates));
  return SparseTensor{std::move(indices), std::move(values), std::move(dims)};
}

absl::Status SparseTensor::CheckBounds() const {
  return array::Indices(indices).CheckWithin({size()}, dims);
}

absl::Status SparseTensor::CheckOrder() const {
  const int64_t* before = indices.data<int64_t>();
  for (int64_t entry = 1, depth = rank(); entry < size(); ++entry, before += depth) {
    // From the last axis on, without a branch for each.
    bool rises = false;
    for (int64_t axis = depth - 1; axis >= 0; --axis)
      rises = before[axis] == before[depth + axis] ? rises : before[axis] < before[depth + axis];
    if (rises) continue;
    return InvalidArgument(
        "indices[", entry, "] = [", absl::StrJoin(coordinates(entry), ","), "] is ",
        coordinates(entry - 1) == coordinates(entry) ? "repeated" : "out of order");
  }
  return absl::OkStatus();
}

absl::StatusOr<SparseTensor> SparseTensor::Select(DimSpan entries) const {
  SparseTensor selection{.dims = dims};
  ASSIGN_OR_RETURN(selection.indices, Take(indices, entries));
  ASSIGN_OR_RETURN(selection.values, Take(values, entries));
  return selection;
}

absl::StatusOr<SparseTensor> SparseTensor::Sorted() const {
  return Select(array::SortedRows(indices.values<int64_t>(), size(), rank()));
}

absl::StatusOr<SparseTensor> SparseTensor::Coalesced(Update update) const {
  const Groups groups(indices.values<int64_t>(), size(), rank());
  Dims firsts(groups.size());
  for (int64_t i = 0; i < groups.size(); ++i) firsts[i] = groups[i].front();
  ASSIGN_OR_RETURN(SparseTensor result, Select(firsts));
  ASSIGN_OR_RETURN(const RowUpdate merge, RowUpdate::Of(update, values.dtype(), 1));
  for (int64_t i = 0; i < groups.size(); ++i) {
    merge.Merge(result.values, i, values, groups[i].subspan(1));
  }
  return result;
}

absl::Status SparseTensor::ScatterInto(Tensor& dense, Update update, ThreadPool& pool) const {
  ASSIGN_OR_RETURN(const Dims positions, array::Indices(indices).PositionsWithin({size()}, dims));
  ASSIGN_OR_RETURN(const RowUpdate merge, RowUpdate::Of(update, values.dtype(), 1));
  merge.Scatter(dense, values, positions, pool);
  return absl::OkStatus();
}

Groups::Groups(DimSpan keys, int64_t rows, int64_t width)
    : order_(array::SortedRows(keys, rows, width)) {
  const auto key = [&](int64_t i) { return keys.subspan(order_[i] * width, width); };
  for (int64_t i = 0; i < rows; ++i) {
    if (i == 0 || key(i) != key(i - 1)) starts_.push_back(i);
  }
  starts_.push_back(rows);
}

}  // namespace planish::sparse
