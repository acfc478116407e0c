// RaggedTensorToTensor and RaggedTensorToSparse.

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "core/status.h"
#include "ops/array/shape_rules.h"
#include "ops/ragged/ragged_tensor.h"
#include "ops/ragged/register.h"
#include "ops/support/irregular/element_runs.h"

namespace planish::ragged {
namespace {

enum ToTensorInput { kShape, kValues, kDefault, kFirstPartition };

// How RaggedTensorToTensor is told the rows.
struct Partitions {
  static absl::StatusOr<Partitions> Read(const AttrMap& attrs) {
    const auto types = attrs.ListOf<std::string>("row_partition_types");
    Partitions result{.has_row_count = !types.empty() && types[0] == "FIRST_DIM_SIZE"};
    bool is_valid = std::ssize(types) == attrs.Int("num_row_partition_tensors");
    for (size_t i = result.has_row_count ? 1 : 0; i < types.size(); ++i) {
      result.uses_row_ids.push_back(types[i] == "VALUE_ROWIDS" && i > 0);
      is_valid &= result.uses_row_ids.back() || types[i] == "ROW_SPLITS";
    }
    if (is_valid && !result.uses_row_ids.empty()) return result;
    return InvalidArgument("row_partition_types [", absl::StrJoin(types, ", "),
                           "] does not describe the partition tensors");
  }

  int levels() const { return static_cast<int>(uses_row_ids.size()); }
  int input_of(int level) const { return kFirstPartition + level + (has_row_count ? 1 : 0); }

  bool has_row_count;
  // For each level: the row of each element, in place of splits.
  std::vector<bool> uses_row_ids;
};

// What the `shape` input asks for. A scalar -1 asks for nothing.
absl::StatusOr<Dims> RequestedDims(const Tensor& shape, int rank) {
  Dims dims = shape.ToInts();
  if (shape.shape().is_scalar() && dims[0] == kUnknownDim) return Dims(rank, kUnknownDim);
  if (shape.shape() == Shape{rank} && std::ranges::min(dims) >= kUnknownDim) return dims;
  return InvalidArgument("shape [", absl::StrJoin(dims, ","),
                         "] does not fit a ragged tensor of rank ", rank);
}

absl::StatusOr<int64_t> OuterRows(const OpContext& op, const Partitions& partitions) {
  if (!partitions.has_row_count) return CountRows(op, kFirstPartition, "the row splits");
  ASSIGN_OR_RETURN(const auto rows, array::ReadInt(op, kFirstPartition, "the number of rows"));
  if (rows.value_or(0) < 0) return InvalidArgument("the number of rows is ", *rows);
  return rows.value_or(kUnknownDim);
}

absl::Status CheckDefaultValue(const Shape& fallback, DimSpan element) {
  const int skipped = static_cast<int>(element.size()) - fallback.rank();
  bool fits = skipped >= 0;
  for (int axis = 0; fits && axis < fallback.rank(); ++axis) {
    fits = fallback[axis] == 1 || Shape{fallback[axis]}.IsCompatibleWith({element[skipped + axis]});
  }
  if (fits) return absl::OkStatus();
  return InvalidArgument("can't broadcast default_value ", fallback.ToString(), " to ",
                         Shape(element).ToString());
}

absl::Status ToTensorShape(OpContext& op) {
  ASSIGN_OR_RETURN(const Partitions partitions, Partitions::Read(op.attrs()));
  for (int level = 0; level < partitions.levels(); ++level) {
    RETURN_IF_ERROR(array::CheckRank(op, partitions.input_of(level), "a row partition", 1));
  }
  RETURN_IF_ERROR(array::CheckMinRank(op, kValues, "the values", 1));
  const DimSpan element = InnerDims(op.input_shape(kValues));
  RETURN_IF_ERROR(CheckDefaultValue(op.input_shape(kDefault), element));
  ASSIGN_OR_RETURN(const int64_t rows, OuterRows(op, partitions));

  Dims dims(partitions.levels() + 1, kUnknownDim);
  dims.insert(dims.end(), element.begin(), element.end());
  if (const Tensor* shape = op.input_value(kShape)) {
    ASSIGN_OR_RETURN(const Dims requested, RequestedDims(*shape, std::ssize(dims)));
    const std::optional<Shape> merged = Shape(dims).MergedWith(Shape(requested));
    if (!merged) {
      return InvalidArgument("shape ", Shape(requested).ToString(),
                             " does not fit a ragged tensor of shape ", Shape(dims).ToString());
    }
    dims = merged->dims();
    if (dims[0] == kUnknownDim) dims[0] = rows;
  }
  return array::SetOutputDims(op, dims);
}

absl::StatusOr<std::vector<RowSplits>> ReadLevels(const Partitions& partitions,
                                                  const KernelArgs& args) {
  const Tensor& first = args.input(kFirstPartition);
  int64_t rows = partitions.has_row_count ? first.IntAt(0) : first.size() - 1;
  std::vector<RowSplits> levels(partitions.levels());
  for (int level = 0; level < partitions.levels(); ++level) {
    const Tensor& input = args.input(partitions.input_of(level));
    if (partitions.uses_row_ids[level]) {
      ASSIGN_OR_RETURN(levels[level], RowSplits::FromRowIds(input, 1, rows, "value_rowids"));
    } else if (input.size() == rows + 1 && rows >= 0) {
      ASSIGN_OR_RETURN(levels[level], RowSplits::Read(input, input.IntAt(rows), "the row splits"));
    } else {
      return InvalidArgument(input.size(), " row splits can't describe ", rows, " rows");
    }
    rows = levels[level].total();
  }
  if (const int64_t values = args.input(kValues).shape()[0]; rows > values) {
    return InvalidArgument("the rows hold ", rows, " values, but there are ", values);
  }
  return levels;
}

// Copies what fits of rows [first, first + count) of a level into block `block` of the output.
void CopyRows(absl::Span<const RowSplits> levels, DimSpan dims, int64_t first, int64_t count,
              int64_t block, const Tensor& values, Tensor& output) {
  count = std::min(count, dims[0]);
  if (levels.empty()) {
    const int64_t width = Product(dims.subspan(1));
    return output.CopyFrom(values, first * width, block * dims[0] * width, count * width);
  }
  for (int64_t i = 0; i < count; ++i) {
    CopyRows(levels.subspan(1), dims.subspan(1), levels[0].start(first + i),
             levels[0].length(first + i), block * dims[0] + i, values, output);
  }
}

TensorsOr ToTensor(const AttrMap& attrs, const KernelArgs& args) {
  ASSIGN_OR_RETURN(const Partitions partitions, Partitions::Read(attrs));
  ASSIGN_OR_RETURN(const std::vector<RowSplits> levels, ReadLevels(partitions, args));
  const Tensor& values = args.input(kValues);
  const DimSpan element = InnerDims(values.shape());
  ASSIGN_OR_RETURN(Dims dims,
                   RequestedDims(args.input(kShape), partitions.levels() + values.shape().rank()));
  if (dims[0] == kUnknownDim) dims[0] = levels[0].rows();
  for (int level = 0; level < partitions.levels(); ++level) {
    if (dims[level + 1] == kUnknownDim) dims[level + 1] = levels[level].LongestRow();
  }
  std::ranges::copy(element, dims.end() - element.size());

  ASSIGN_OR_RETURN(const Tensor fallback, Broadcast(args.input(kDefault), Shape(element)));
  ASSIGN_OR_RETURN(Tensor output, Repeated(fallback, Shape(dims)));
  if (output.size() > 0) CopyRows(levels, dims, 0, levels[0].rows(), 0, values, output);
  return std::vector{output};
}

absl::Status ToSparseShape(OpContext& op) {
  const int levels = op.num_inputs() - 1;
  if (levels < 1) return InvalidArgument("RAGGED_RANK must be positive");
  RETURN_IF_ERROR(CheckRaggedInputs(op, levels));
  const Shape& values = op.input_shape(levels);
  op.set_output_shape(1, {values.num_elements()});
  op.set_output_shape(2, {levels + values.rank()});
  return array::SetOutputDims(op, {values.num_elements(), levels + values.rank()});
}

TensorsOr ToSparse(const AttrMap& /*attrs*/, const KernelArgs& args) {
  ASSIGN_OR_RETURN(const RaggedTensor ragged, RaggedTensor::Read(args.inputs()));
  const DimSpan element = InnerDims(ragged.values.shape());
  Dims dense_shape = {ragged.rows()};
  for (const RowSplits& level : ragged.splits) dense_shape.push_back(level.LongestRow());
  dense_shape.insert(dense_shape.end(), element.begin(), element.end());

  const int64_t size = ragged.values.size();
  const int64_t rank = std::ssize(dense_shape);
  ASSIGN_OR_RETURN(Tensor indices, Tensor::Allocate(DType::kInt64, {size, rank}));
  Dims current_rows(ragged.splits.size(), 0);
  for (int64_t i = 0; i < size; ++i) {
    // From the last axis to the first.
    int64_t* coordinate = indices.mutable_data<int64_t>() + (i + 1) * rank;
    int64_t position = i;
    for (auto dim = element.rbegin(); dim != element.rend(); ++dim) {
      *--coordinate = position % *dim;
      position /= *dim;
    }
    for (int64_t level = std::ssize(ragged.splits) - 1; level >= 0; --level) {
      int64_t& row = current_rows[level];
      while (ragged.splits[level].start(row + 1) <= position) ++row;
      *--coordinate = position - ragged.splits[level].start(row);
      position = row;
    }
    *--coordinate = position;
  }
  return std::vector{indices, ragged.values.Reshaped({size}), Tensor::Vector<int64_t>(dense_shape)};
}

}  // namespace

void RegisterConversionOps(OpTable& ops) {
  ops.Add({.signature = R"(RaggedTensorToTensor(static shape: Tshape, values: T, default_value: T,
                   row_partition_tensors: num_row_partition_tensors * Tindex)
               -> (result: T) {row_partition_types: list(string)})",
           .shape = ToTensorShape,
           .kernel = AllocatingKernel(ToTensor)});
  ops.Add({.signature = R"(RaggedTensorToSparse(rt_nested_splits: RAGGED_RANK * Tsplits,
                                                rt_dense_values: T)
               -> (sparse_indices: int64, sparse_values: T, sparse_dense_shape: int64)
               {Tsplits: type = int64})",
           .shape = ToSparseShape,
           .kernel = AllocatingKernel(ToSparse)});
}

}  // namespace planish::ragged
