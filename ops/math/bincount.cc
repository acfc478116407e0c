// Ops that count how many values fall into each bin.

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/status.h"
#include "ops/array/indices.h"
#include "ops/array/shape_rules.h"
#include "ops/math/register.h"
#include "ops/support/allocating.h"
#include "ops/support/row_update.h"

namespace planish {
namespace {

using array::Indices;

// The weights follow the size. Without any, each value counts once.
absl::StatusOr<int64_t> CheckBinning(const OpContext& op, int values, int size) {
  RETURN_IF_ERROR(array::CheckIndexType(op.input_dtype(values), "the values"));
  RETURN_IF_ERROR(array::CheckRank(op, size, "size", 0));
  RETURN_IF_ERROR(array::CheckWeights(op.input_shape(size + 1), op.input_shape(values)));
  ASSIGN_OR_RETURN(const std::optional<int64_t> bins, array::ReadInt(op, size, "size"));
  if (bins && *bins < 0) return InvalidArgument("size must not be negative, but is ", *bins);
  return bins.value_or(kUnknownDim);
}

// The last axis of `counts` holds the bins, and value i counts in row `row_of(i)` if there are
// rows. Values beyond the last bin are dropped.
absl::Status CountInto(Tensor& counts, const Tensor& values, const Tensor& weights, bool is_binary,
                       absl::FunctionRef<int64_t(int64_t)> row_of, ThreadPool& pool) {
  ASSIGN_OR_RETURN(const RowUpdate count,
                   RowUpdate::Of(is_binary ? Update::kAssign : Update::kAdd, counts.dtype(), 1));
  ASSIGN_OR_RETURN(const Tensor one, FromInts(counts.dtype(), {}, {1}));
  const bool is_weighted = weights.size() > 0 && !is_binary;
  const int64_t bins = counts.shape().dims().back();
  Dims places = values.ToInts();
  int64_t lowest = 0;
  for (int64_t& place : places) {
    lowest = std::min(lowest, place);
    place = place < bins ? place : kNoRow;
  }
  if (lowest < 0) return InvalidArgument("the value ", lowest, " is negative");
  for (int64_t i = 0; counts.size() > bins && i < values.size(); ++i) {
    if (places[i] != kNoRow) places[i] += row_of(i) * bins;
  }
  FillWithZeros(counts);
  count.Scatter(counts, is_weighted ? weights : one, places, pool);
  return absl::OkStatus();
}

absl::Status BincountShape(OpContext& op) {
  ASSIGN_OR_RETURN(const int64_t bins, CheckBinning(op, 0, 1));
  return array::SetOutputDims(op, {bins});
}

absl::Status DenseBincountShape(OpContext& op) {
  const Shape& input = op.input_shape(0);
  if (input.rank() > 2) {
    return InvalidArgument("the input must have rank 2 at most, not shape ", input.ToString());
  }
  ASSIGN_OR_RETURN(const int64_t bins, CheckBinning(op, 0, 1));
  return array::SetOutputDims(op, input.rank() == 2 ? Dims{input[0], bins} : Dims{bins});
}

Kernel DenseKernel(const OpContext& op, bool is_binary) {
  const Shape& input = op.input_shape(0);
  const int64_t row_length = op.output_shape().rank() == 2 ? input[1] : input.num_elements();
  return {[=](const KernelArgs& args) {
    return CountInto(
        args.output(), args.input(0), args.input(2), is_binary,
        [&](int64_t i) { return i / row_length; }, args.pool());
  }};
}

absl::Status SparseBincountShape(OpContext& op) {
  RETURN_IF_ERROR(array::CheckRank(op, 1, "values", 1));
  RETURN_IF_ERROR(array::CheckRank(op, 2, "dense_shape", 1));
  ASSIGN_OR_RETURN(const Shape dense, array::ReadShape(op, 2, "dense_shape"));
  if (dense.is_scalar()) return InvalidArgument("dense_shape must not be empty");
  RETURN_IF_ERROR(
      array::CheckShape(op, 0, "indices", {op.input_shape(1)[0], op.input_shape(2)[0]}));
  ASSIGN_OR_RETURN(const int64_t bins, CheckBinning(op, 1, 3));
  if (!dense.has_rank()) return absl::OkStatus();
  return array::SetOutputDims(op, dense.rank() > 1 ? Dims{dense[0], bins} : Dims{bins});
}

absl::StatusOr<Kernel> SparseBincountKernel(const KernelSetup& op) {
  return Kernel{[dense = op.input_value(2)->ToInts(),
                 is_binary = op.attrs().Bool("binary_output")](const KernelArgs& args) {
    const Indices indices(args.input(0));
    RETURN_IF_ERROR(indices.CheckWithin({args.input(1).size()}, dense));
    const int64_t rank = std::ssize(dense);
    return CountInto(
        args.output(), args.input(1), args.input(4), is_binary,
        [&](int64_t i) { return rank > 1 ? indices[i * rank] : 0; }, args.pool());
  }};
}

absl::Status HistogramShape(OpContext& op) {
  RETURN_IF_ERROR(array::CheckShape(op, 1, "value_range", {2}));
  RETURN_IF_ERROR(array::CheckRank(op, 2, "nbins", 0));
  ASSIGN_OR_RETURN(const std::optional<int64_t> bins, array::ReadInt(op, 2, "nbins"));
  if (bins && *bins <= 0) return InvalidArgument("nbins must be positive, but is ", *bins);
  return array::SetOutputDims(op, {bins.value_or(kUnknownDim)});
}

// Values outside the range count in the nearest bin.
TensorsOr Histogram(const AttrMap& attrs, const KernelArgs& args) {
  ASSIGN_OR_RETURN(const Tensor values, Converted(args.input(0), DType::kFloat64));
  ASSIGN_OR_RETURN(const Tensor range, Converted(args.input(1), DType::kFloat64));
  const double low = range.data<double>()[0];
  const double high = range.data<double>()[1];
  if (!(low < high)) return InvalidArgument("the range from ", low, " to ", high, " is empty");
  ASSIGN_OR_RETURN(Tensor counts, Zeros(DType::kInt64, {args.input(2).IntAt(0)}));
  const auto bins = static_cast<double>(counts.size());
  const double step = high / bins - low / bins;
  for (const double value : values.values<double>()) {
    if (std::isnan(value)) return InvalidArgument("a histogram can't count NaN");
    const double bin = (value - low) / step;
    ++counts.mutable_data<int64_t>()[bin > 0 ? static_cast<int64_t>(std::min(bin, bins - 1)) : 0];
  }
  ASSIGN_OR_RETURN(counts, Converted(counts, attrs.Type("dtype")));
  return std::vector{counts};
}

}  // namespace

void RegisterBincountOps(OpTable& ops) {
  ops.Add({.signature = "Bincount(arr: int32, static size: int32, weights: T) -> (bins: T)",
           .shape = BincountShape,
           .kernel = [](const OpContext& op) { return DenseKernel(op, /*is_binary=*/false); }});
  ops.Add({.signature = R"(DenseBincount(input: Tidx, static size: Tidx, weights: T) -> (output: T)
               {binary_output: bool = false})",
           .shape = DenseBincountShape,
           .kernel = [](const OpContext& op) {
             return DenseKernel(op, op.attrs().Bool("binary_output"));
           }});
  ops.Add({.signature = R"(SparseBincount(indices: int64, values: Tidx, static dense_shape: int64,
               static size: Tidx, weights: T) -> (output: T) {binary_output: bool = false})",
           .shape = SparseBincountShape,
           .kernel = SparseBincountKernel});
  ops.Add({.signature = R"(HistogramFixedWidth(values: T, value_range: T, static nbins: int32)
               -> (out: dtype) {dtype: type = int32})",
           .shape = HistogramShape,
           .kernel = AllocatingKernel(Histogram)});
}

}  // namespace planish
