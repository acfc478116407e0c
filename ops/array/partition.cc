// Ops that deal a tensor's slices out to several tensors, and merge them back.

#include <algorithm>
#include <optional>
#include <vector>

#include "core/status.h"
#include "ops/array/indices.h"
#include "ops/array/register.h"
#include "ops/array/scatter.h"
#include "ops/array/shape_rules.h"
#include "ops/support/allocating.h"

namespace planish::array {
namespace {

absl::Status PartitionShape(OpContext& op) {
  ASSIGN_OR_RETURN(const Shape slice,
                   SliceShapeUnder(op.input_shape(0), op.input_shape(1), "partitions"));
  for (int i = 0; i < op.num_outputs(); ++i) {
    RETURN_IF_ERROR(SetOutputDims(op, RowsOf(kUnknownDim, slice.dims()), i));
  }
  return absl::OkStatus();
}

TensorsOr Partition(const AttrMap& /*attrs*/, const KernelArgs& args) {
  const Indices partitions(args.input(1));
  RETURN_IF_ERROR(partitions.CheckBelow(std::ssize(args.outputs()), "partitions"));
  std::vector<Dims> picks(args.outputs().size());
  Poller poller;
  for (int64_t i = 0; i < partitions.size(); ++i, poller.Advance())
    picks[partitions[i]].push_back(i);

  const DimSpan slice = DimSpan(args.input(0).shape().dims()).subspan(args.input(1).shape().rank());
  const Tensor rows = args.input(0).Reshaped(Shape(RowsOf(partitions.size(), slice)));
  std::vector<Tensor> parts;
  for (const Dims& chosen : picks) {
    ASSIGN_OR_RETURN(parts.emplace_back(), Take(rows, chosen));
  }
  return parts;
}

absl::StatusOr<int64_t> StitchedRows(absl::Span<const Tensor* const> all_indices) {
  int64_t rows = 0;
  for (const Tensor* indices : all_indices) {
    if (indices == nullptr) return kUnknownDim;
    for (const int64_t index : indices->values<int32_t>()) {
      if (index < 0) return InvalidArgument("the index ", index, " is negative");
      rows = std::max(rows, index + 1);
    }
  }
  return rows;
}

absl::Status StitchShape(OpContext& op) {
  const int count = op.num_inputs() / 2;
  if (count == 0) return InvalidArgument("there is nothing to stitch");
  Shape common = Shape::Unranked();
  std::vector<const Tensor*> indices;
  for (int i = 0; i < count; ++i) {
    ASSIGN_OR_RETURN(const Shape slice,
                     SliceShapeUnder(op.input_shape(count + i), op.input_shape(i), "indices"));
    const std::optional<Shape> merged = common.MergedWith(slice);
    if (!merged) {
      return InvalidArgument("data ", i, " has slices of shape ", slice.ToString(), ", not ",
                             common.ToString());
    }
    common = *merged;
    indices.push_back(op.input_value(i));
  }
  ASSIGN_OR_RETURN(const int64_t rows, StitchedRows(indices));
  return SetOutputDims(op, RowsOf(rows, common.dims()));
}

// The last slice for a row wins. Rows that get none are zero; TensorFlow leaves them undefined.
TensorsOr Stitch(const AttrMap& /*attrs*/, const KernelArgs& args) {
  const auto indices = args.inputs().first(args.inputs().size() / 2);
  const auto data = args.inputs().last(indices.size());
  ASSIGN_OR_RETURN(const int64_t rows, StitchedRows(indices));
  const DimSpan slice = DimSpan(data[0]->shape().dims()).subspan(indices[0]->shape().rank());
  ASSIGN_OR_RETURN(Tensor merged, Zeros(data[0]->dtype(), RowsOf(rows, slice)));
  for (size_t i = 0; i < indices.size(); ++i) {
    RETURN_IF_ERROR(Scatter(Update::kAssign, merged, *indices[i], *data[i], args.pool()));
  }
  return std::vector{merged};
}

}  // namespace

void RegisterPartitionOps(OpTable& ops) {
  ops.Add(
      {.signature = "DynamicPartition(data: T, partitions: int32) -> (outputs: num_partitions * T)",
       .shape = PartitionShape,
       .kernel = AllocatingKernel(Partition)});
  for (const char* name : {"DynamicStitch", "ParallelDynamicStitch"}) {
    ops.Add({.signature = absl::StrCat(name, "(indices: N * int32, data: N * T) -> (merged: T)"),
             .shape = StitchShape,
             .kernel = AllocatingKernel(Stitch)});
  }
}

}  // namespace planish::array
