#include "ops/array/scatter.h"

#include "core/status.h"
#include "ops/array/indices.h"
#include "ops/support/allocating.h"

namespace planish::array {
namespace {

// The updates are one slice of the target's axes from `depth` on, for each entry of `batch`.
Dims UpdateDims(const Shape& target, DimSpan batch, int64_t depth) {
  Dims dims(batch.begin(), batch.end());
  dims.insert(dims.end(), target.dims().begin() + depth, target.dims().end());
  return dims;
}

absl::Status CheckUpdates(const Shape& target, DimSpan batch, int64_t depth, const Shape& updates) {
  if (depth > target.rank()) {
    return InvalidArgument(depth, " coordinates are too many for ", target.ToString());
  }
  const Shape expected(UpdateDims(target, batch, depth));
  if (updates.IsCompatibleWith(expected)) return absl::OkStatus();
  return InvalidArgument("updates must have shape ", expected.ToString(), ", not ",
                         updates.ToString());
}

int64_t TupleLength(const Shape& indices) { return indices.rank() > 1 ? indices.dims().back() : 1; }

DimSpan TupleDims(const Shape& indices) {
  const DimSpan dims = indices.dims();
  return dims.size() > 1 ? dims.first(dims.size() - 1) : dims;
}

absl::StatusOr<RowUpdate> SliceUpdate(Update update, const Tensor& target, int64_t depth,
                                      const Tensor& updates) {
  if (updates.dtype() != target.dtype()) {
    return InvalidArgument("updates of ", DTypeName(updates.dtype()), " don't fit a tensor of ",
                           DTypeName(target.dtype()));
  }
  if (update == Update::kDiv) RETURN_IF_ERROR(CheckDivisors(updates));
  return RowUpdate::Of(update, target.dtype(),
                       Product(DimSpan(target.shape().dims()).subspan(depth)));
}

}  // namespace

absl::Status CheckScatterShapes(const Shape& target, const Shape& indices, const Shape& updates) {
  if (target.is_scalar()) return InvalidArgument("a scalar has no rows to update");
  if (!target.has_rank() || !indices.has_rank() || updates.is_scalar()) return absl::OkStatus();
  return CheckUpdates(target, indices.dims(), 1, updates);
}

absl::Status CheckScatterNdShapes(const Shape& target, const Shape& indices, const Shape& updates) {
  if (target.is_scalar()) return InvalidArgument("a scalar has no rows to update");
  if (indices.is_scalar()) return InvalidArgument("indices must not be a scalar");
  if (!target.has_rank() || !indices.has_rank() || TupleLength(indices) == kUnknownDim) {
    return absl::OkStatus();
  }
  return CheckUpdates(target, TupleDims(indices), TupleLength(indices), updates);
}

absl::Status Scatter(Update update, Tensor& target, const Tensor& indices, const Tensor& updates,
                     ThreadPool& pool) {
  RETURN_IF_ERROR(CheckIndexType(indices.dtype(), "indices"));
  RETURN_IF_ERROR(CheckScatterShapes(target.shape(), indices.shape(), updates.shape()));
  ASSIGN_OR_RETURN(const RowUpdate merge, SliceUpdate(update, target, 1, updates));
  const Indices rows(indices);
  RETURN_IF_ERROR(rows.CheckBelow(target.shape()[0], "indices"));
  Tensor source = updates;
  if (updates.shape().is_scalar()) {
    if (rows.size() == 0) return absl::OkStatus();
    ASSIGN_OR_RETURN(source,
                     Tensor::Allocate(target.dtype(), Shape(UpdateDims(target.shape(), {}, 1))));
    FillWith(source, updates);
  }
  merge.Scatter(target, source, indices.ToInts(), pool);
  return absl::OkStatus();
}

absl::Status ScatterNd(Update update, Tensor& target, const Tensor& indices, const Tensor& updates,
                       bool ignores_bad_indices, ThreadPool& pool) {
  RETURN_IF_ERROR(CheckIndexType(indices.dtype(), "indices"));
  RETURN_IF_ERROR(CheckScatterNdShapes(target.shape(), indices.shape(), updates.shape()));
  const int64_t depth = TupleLength(indices.shape());
  ASSIGN_OR_RETURN(const RowUpdate merge, SliceUpdate(update, target, depth, updates));
  const DimSpan limits = DimSpan(target.shape().dims()).first(depth);
  const Indices tuples(indices);
  Dims rows(Product(TupleDims(indices.shape())));
  if (!tuples.Flatten(limits, absl::MakeSpan(rows)) && !ignores_bad_indices)
    return tuples.CheckWithin(TupleDims(indices.shape()), limits);
  merge.Scatter(target, updates, rows, pool);
  return absl::OkStatus();
}

}  // namespace planish::array
