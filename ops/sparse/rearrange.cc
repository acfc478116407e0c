// Ops that reorder a sparse tensor's entries, give them new coordinates, or fill in missing rows.

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "core/status.h"
#include "ops/array/indices.h"
#include "ops/array/shape_rules.h"
#include "ops/sparse/register.h"
#include "ops/sparse/sparse_tensor.h"
#include "ops/support/allocating.h"
#include "ops/support/row_update.h"

namespace planish::sparse {
namespace {

absl::Status ReorderShape(OpContext& op) {
  ASSIGN_OR_RETURN(const SparseSize size, CheckSparse(op));
  SetSparseShapes(op, size);
  return absl::OkStatus();
}

TensorsOr Reorder(const AttrMap& /*attrs*/, const KernelArgs& args) {
  ASSIGN_OR_RETURN(const SparseTensor input, SparseTensor::Read(args));
  ASSIGN_OR_RETURN(const SparseTensor sorted, input.Sorted());
  return std::vector{sorted.indices, sorted.values};
}

absl::Status ReshapeShape(OpContext& op) {
  RETURN_IF_ERROR(array::CheckRank(op, 0, "indices", 2));
  RETURN_IF_ERROR(array::ReadInts(op, 1, "input_shape", op.input_shape(0)[1]).status());
  RETURN_IF_ERROR(array::CheckRank(op, 2, "new_shape", 1));
  op.set_output_shape(0, {op.input_shape(0)[0], op.input_shape(2)[0]});
  op.set_output_shape(1, op.input_shape(2));
  return absl::OkStatus();
}

// Puts the size that fits in place of a -1.
absl::StatusOr<Dims> ResolveTarget(DimSpan from, DimSpan target) {
  Dims to(target.begin(), target.end());
  const auto wildcard = std::ranges::find(to, -1);
  if (wildcard != to.end()) *wildcard = 1;
  const auto is_negative = [](int64_t dim) { return dim < 0; };
  if (std::ranges::none_of(from, is_negative) && std::ranges::none_of(to, is_negative)) {
    const int64_t size = Product(from);
    if (size == std::numeric_limits<int64_t>::max()) {
      return InvalidArgument("the size of ", Shape(from).ToString(), " overflows int64");
    }
    const bool is_ambiguous = wildcard != to.end() && Product(to) == 0;
    if (wildcard != to.end() && !is_ambiguous) *wildcard = size / Product(to);
    if (!is_ambiguous && Product(to) == size) return to;
  }
  return InvalidArgument("can't reshape [", absl::StrJoin(from, ","), "] to [",
                         absl::StrJoin(target, ","), "]");
}

// As in TensorFlow, coordinates out of bounds are carried along.
TensorsOr Reshape(const AttrMap& /*attrs*/, const KernelArgs& args) {
  const DimSpan from = args.input(1).values<int64_t>();
  ASSIGN_OR_RETURN(const Dims to, ResolveTarget(from, args.input(2).values<int64_t>()));
  const int64_t entries = args.input(0).shape()[0];
  if (entries > 0 && Product(from) == 0) {
    return InvalidArgument(entries, " entries don't fit in ", Shape(from).ToString());
  }
  if (from == DimSpan(to)) return std::vector{args.input(0), args.input(1)};
  ASSIGN_OR_RETURN(Tensor indices, Tensor::Allocate(DType::kInt64, {entries, std::ssize(to)}));
  const Dims strides = DenseStrides(to);
  const int64_t* source = args.input(0).data<int64_t>();
  int64_t* target = indices.mutable_data<int64_t>();
  for (int64_t entry = 0; !to.empty() && entry < entries; ++entry) {
    uint64_t wrapping = 0;
    for (const int64_t dim : from) wrapping = wrapping * dim + *source++;
    auto position = static_cast<int64_t>(wrapping);
    for (const int64_t stride : strides) {
      *target++ = position / stride;
      position %= stride;
    }
  }
  return std::vector{indices, Tensor::Vector<int64_t>(to)};
}

absl::Status FillEmptyRowsShape(OpContext& op) {
  ASSIGN_OR_RETURN(const SparseSize size, CheckSparse(op));
  RETURN_IF_ERROR(array::CheckRank(op, 3, "default_value", 0));
  if (size.rank == 0) return InvalidArgument("a scalar has no rows");
  op.set_output_shape(0, {kUnknownDim, size.rank});
  op.set_output_shape(1, {kUnknownDim});
  op.set_output_shape(2, {kUnknownDim});
  op.set_output_shape(3, {size.entries});
  return absl::OkStatus();
}

// The rows come out in order, and the entries of each as they came.
TensorsOr FillEmptyRows(const AttrMap& /*attrs*/, const KernelArgs& args) {
  ASSIGN_OR_RETURN(const SparseTensor input, SparseTensor::Read(args));
  const int64_t rows = input.dims[0];
  // Each row's number of entries, and then the place for its next one.
  ASSIGN_OR_RETURN(Tensor counters, Zeros(DType::kInt64, {rows}));
  int64_t* next = counters.mutable_data<int64_t>();
  const int64_t size = input.size();
  const int64_t rank = input.rank();
  const int64_t* const coordinates = input.indices.data<int64_t>();
  bool is_in_order = true;
  // Entries of one row mostly come together, and are counted at once.
  for (int64_t entry = 0, previous = 0; entry < size;) {
    const int64_t row = coordinates[entry * rank];
    if (row < 0 || row >= rows)
      return array::Indices(input.indices).OutOfRange(entry * rank, rows, "indices");
    is_in_order &= std::exchange(previous, row) <= row;
    const int64_t first = entry;
    while (entry < size && coordinates[entry * rank] == row) ++entry;
    next[row] += entry - first;
  }
  ASSIGN_OR_RETURN(Tensor is_empty, Tensor::Allocate(DType::kBool, {rows}));
  std::transform(next, next + rows, is_empty.mutable_data<bool>(), std::logical_not());
  ASSIGN_OR_RETURN(Tensor places, Tensor::Allocate(DType::kInt64, {size}));
  int64_t* const place_of = places.mutable_data<int64_t>();
  const int64_t total = size + std::count(next, next + rows, 0);
  if (is_in_order && total == size) {
    std::iota(place_of, place_of + size, 0);
    return std::vector{input.indices, input.values, is_empty, places};
  }

  for (int64_t row = 0, place = 0; row < rows; ++row)
    place += std::max<int64_t>(std::exchange(next[row], place), 1);
  Dims origins(total, kNoRow);
  for (int64_t entry = 0; entry < size; ++entry)
    origins[place_of[entry] = next[coordinates[entry * rank]]++] = entry;
  ASSIGN_OR_RETURN(Tensor indices, Take(input.indices, origins));
  ASSIGN_OR_RETURN(Tensor values, Take(input.values, origins));
  ASSIGN_OR_RETURN(const RowUpdate copy, RowUpdate::Of(Update::kAssign, values.dtype(), 1));
  for (int64_t row = 0; row < rows; ++row) {
    if (!is_empty.data<bool>()[row]) continue;
    indices.mutable_data<int64_t>()[next[row] * rank] = row;
    copy(values, next[row], args.input(3), 0);
  }
  return std::vector{indices, values, is_empty, places};
}

}  // namespace

void RegisterRearrangeOps(OpTable& ops) {
  ops.Add({.signature = R"(SparseReorder(input_indices: int64, input_values: T, input_shape: int64)
               -> (output_indices: int64, output_values: T))",
           .shape = ReorderShape,
           .kernel = AllocatingKernel(Reorder)});
  ops.Add({.signature = R"(SparseReshape(input_indices: int64, input_shape: int64, new_shape: int64)
               -> (output_indices: int64, output_shape: int64))",
           .shape = ReshapeShape,
           .kernel = AllocatingKernel(Reshape)});
  ops.Add({.signature = R"(SparseFillEmptyRows(indices: int64, values: T, dense_shape: int64,
               default_value: T) -> (output_indices: int64, output_values: T,
               empty_row_indicator: bool, reverse_index_map: int64))",
           .shape = FillEmptyRowsShape,
           .kernel = AllocatingKernel(FillEmptyRows)});
}

}  // namespace planish::sparse
