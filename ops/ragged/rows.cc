// Ops on the rows of a ragged matrix: RaggedRange, RaggedBincount and RaggedFillEmptyRows.

#include <algorithm>
#include <cmath>
#include <optional>
#include <type_traits>
#include <vector>

#include "core/limits.h"
#include "core/status.h"
#include "ops/array/shape_rules.h"
#include "ops/ragged/ragged_tensor.h"
#include "ops/ragged/register.h"
#include "ops/support/element_types.h"
#include "ops/support/irregular/element_runs.h"

namespace planish::ragged {
namespace {

constexpr TypeList<int32_t, int64_t, float, double> kWideReals;

absl::Status RangeShape(OpContext& op) {
  std::optional<Shape> rows;
  for (int i = 0; i < op.num_inputs(); ++i) {
    const Shape& input = op.input_shape(i);
    if (input.is_scalar()) continue;
    rows = input.MergedWith(rows.value_or(Shape::OfRank(1)));
    if (!rows) {
      return InvalidArgument("starts, limits and deltas must be scalars, or vectors of one size");
    }
  }
  op.set_output_shape(0, SplitsShape(rows ? (*rows)[0] : 1));
  op.set_output_shape(1, {kUnknownDim});
  return absl::OkStatus();
}

template <typename T>
absl::StatusOr<int64_t> RangeLength(T start, T limit, T delta) {
  if (delta == 0) return InvalidArgument("a delta is 0");
  if (delta > 0 ? limit <= start : limit >= start) return 0;
  if constexpr (std::is_integral_v<T>) {
    // Unsigned, since the distance may not fit T.
    const uint64_t distance = uint64_t(std::max(start, limit)) - uint64_t(std::min(start, limit));
    const uint64_t last = (distance - 1) / (delta > 0 ? uint64_t(delta) : -uint64_t(delta));
    if (last < kMaxTensorBytes) return last + 1;
  } else if (const T length = std::ceil((limit - start) / delta); length < kMaxTensorBytes) {
    return static_cast<int64_t>(length);
  }
  return InvalidArgument("the range from ", start, " to ", limit, " is too long");
}

template <typename T>
TensorsOr RangeOf(const KernelArgs& args, DType splits_dtype) {
  int64_t count = 1;
  for (const Tensor* input : args.inputs())
    count = input->shape().is_scalar() ? count : input->size();
  const auto at = [&](int input, int64_t row) {
    return args.input(input).data<T>()[args.input(input).shape().is_scalar() ? 0 : row];
  };
  RowSplits rows;
  for (int64_t row = 0; row < count; ++row) {
    ASSIGN_OR_RETURN(const int64_t length, RangeLength(at(0, row), at(1, row), at(2, row)));
    rows.AddRow(length);
  }
  ASSIGN_OR_RETURN(const Tensor splits, rows.ToTensor(splits_dtype));
  ASSIGN_OR_RETURN(Tensor values, Tensor::Allocate(kDTypeOf<T>, {rows.total()}));
  for (int64_t row = 0; row < count; ++row) {
    T* range = values.mutable_data<T>() + rows.start(row);
    const T delta = at(2, row);
    // A running sum, which rounds as TensorFlow's does.
    for (int64_t i = 0; i < rows.length(row); ++i)
      range[i] = i == 0 ? at(0, row) : range[i - 1] + delta;
  }
  return std::vector{splits, values};
}

TensorsOr Range(const AttrMap& attrs, const KernelArgs& args) {
  TensorsOr result = NoKernelFor(attrs.Type("T"));
  VisitType(kWideReals, attrs.Type("T"),
            [&]<typename T>(T) { result = RangeOf<T>(args, attrs.Type("Tsplits")); });
  return result;
}

absl::Status BincountShape(OpContext& op) {
  ASSIGN_OR_RETURN(const int64_t rows, CountRows(op, 0, "the splits"));
  ASSIGN_OR_RETURN(const std::optional<int64_t> size, array::ReadInt(op, 2, "the size"));
  if (size.value_or(0) < 0) return InvalidArgument("the size is negative: ", *size);
  const int64_t values = op.input_shape(1).num_elements();
  const int64_t weights = op.input_shape(3).num_elements();
  if (weights > 0 && values != kUnknownDim && weights != values) {
    return InvalidArgument("there are ", weights, " weights for ", values, " values");
  }
  return array::SetOutputDims(op, {rows, size.value_or(kUnknownDim)});
}

template <typename T>
absl::Status RunBincount(const KernelArgs& args, bool is_binary) {
  const Tensor& values = args.input(1);
  const absl::Span<const T> weights = args.input(3).values<T>();
  ASSIGN_OR_RETURN(const RowSplits rows,
                   RowSplits::Read(args.input(0), values.size(), "the splits"));
  FillWithZeros(args.output());
  const int64_t size = args.output().shape()[1];
  for (int64_t row = 0; row < rows.rows(); ++row) {
    T* counts = args.output().mutable_data<T>() + row * size;
    for (int64_t i = rows.start(row); i < rows.start(row + 1); ++i) {
      const int64_t bin = values.IntAt(i);
      if (bin < 0) return InvalidArgument("the value ", bin, " is negative");
      if (bin < size)
        counts[bin] = is_binary ? 1 : counts[bin] + (weights.empty() ? 1 : weights[i]);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Kernel> BincountKernel(const KernelSetup& op) {
  absl::StatusOr<Kernel> kernel = NoKernelFor(op.output_dtype());
  const bool is_binary = op.attrs().Bool("binary_output");
  VisitType(kWideReals, op.output_dtype(), [&]<typename T>(T) {
    kernel = Kernel{[=](const KernelArgs& args) { return RunBincount<T>(args, is_binary); }};
  });
  return kernel;
}

absl::Status FillEmptyRowsShape(OpContext& op) {
  RETURN_IF_ERROR(array::CheckRank(op, 0, "value_rowids", 1));
  RETURN_IF_ERROR(array::CheckRank(op, 3, "default_value", 0));
  if (!op.input_shape(0).IsCompatibleWith(op.input_shape(1))) {
    return InvalidArgument("the values have shape ", op.input_shape(1).ToString(),
                           ", but value_rowids ", op.input_shape(0).ToString());
  }
  ASSIGN_OR_RETURN(const std::optional<int64_t> rows, array::ReadInt(op, 2, "nrows"));
  if (rows.value_or(0) < 0) return InvalidArgument("nrows is negative: ", *rows);
  op.set_output_shape(0, {kUnknownDim});
  op.set_output_shape(1, {kUnknownDim});
  op.set_output_shape(3, op.input_shape(0));
  return array::SetOutputDims(op, {rows.value_or(kUnknownDim)}, 2);
}

// A counting sort by row, in which an empty row gets one place.
TensorsOr FillEmptyRows(const AttrMap& /*attrs*/, const KernelArgs& args) {
  const absl::Span<const int64_t> ids = args.input(0).values<int64_t>();
  const int64_t rows = args.input(2).IntAt(0);
  ASSIGN_OR_RETURN(Tensor counts, Zeros(DType::kInt64, {rows}));
  ASSIGN_OR_RETURN(Tensor is_empty, Tensor::Allocate(DType::kBool, {rows}));
  int64_t* next_place = counts.mutable_data<int64_t>();
  for (const int64_t id : ids) {
    if (id < 0 || id >= rows) return InvalidArgument("row ", id, " is not in [0, ", rows, ")");
    ++next_place[id];
  }
  const int64_t total = std::ssize(ids) + std::count(next_place, next_place + rows, 0);
  ASSIGN_OR_RETURN(Tensor filled_ids, Tensor::Allocate(DType::kInt64, {total}));
  for (int64_t row = 0, start = 0; row < rows; ++row) {
    is_empty.mutable_data<bool>()[row] = next_place[row] == 0;
    const int64_t length = std::max<int64_t>(std::exchange(next_place[row], start), 1);
    std::fill_n(filled_ids.mutable_data<int64_t>() + start, length, row);
    start += length;
  }
  ASSIGN_OR_RETURN(Tensor values, Repeated(args.input(3), {total}));
  std::vector<int64_t> places(ids.size());
  for (int64_t i = 0; i < std::ssize(ids); ++i) {
    places[i] = next_place[ids[i]]++;
    values.CopyFrom(args.input(1), i, places[i], 1);
  }
  return std::vector{filled_ids, values, is_empty, AdoptVector(std::move(places))};
}

}  // namespace

void RegisterRowOps(OpTable& ops) {
  ops.Add({.signature = R"(RaggedRange(starts: T, limits: T, deltas: T)
               -> (rt_nested_splits: Tsplits, rt_dense_values: T)
               {T: type = int32, Tsplits: type = int64})",
           .shape = RangeShape,
           .kernel = AllocatingKernel(Range)});
  ops.Add(
      {.signature = R"(RaggedBincount(splits: int64, values: Tidx, static size: Tidx, weights: T)
               -> (output: T) {binary_output: bool = false})",
       .traits = kAcceptsUnranked,
       .shape = BincountShape,
       .kernel = BincountKernel});
  ops.Add({.signature = R"(RaggedFillEmptyRows(value_rowids: int64, values: T, static nrows: int64,
                                               default_value: T)
               -> (output_value_rowids: int64, output_values: T, empty_row_indicator: bool,
                   reverse_index_map: int64))",
           .shape = FillEmptyRowsShape,
           .kernel = AllocatingKernel(FillEmptyRows)});
}

}  // namespace planish::ragged
