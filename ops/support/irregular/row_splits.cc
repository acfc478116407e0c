#include "ops/support/irregular/row_splits.h"

#include <algorithm>
#include <limits>

#include "core/status.h"

namespace planish {
namespace {

// The number of rows can come from a scalar, so no tensor's size bounds it.
absl::Status CheckRowCount(int64_t rows) {
  constexpr int64_t kMaxRows = int64_t{1} << 28;
  if (rows < 0) return InvalidArgument("the number of rows is ", rows);
  if (rows > kMaxRows) return ResourceExhausted(rows, " rows is over the limit of ", kMaxRows);
  return absl::OkStatus();
}

absl::Status CheckIndexType(DType dtype, absl::string_view name) {
  if (dtype == DType::kInt32 || dtype == DType::kInt64) return absl::OkStatus();
  return InvalidArgument(name, " must be int32 or int64, not ", DTypeName(dtype));
}

}  // namespace

absl::StatusOr<RowSplits> RowSplits::Read(const Tensor& splits, int64_t size,
                                          absl::string_view name) {
  RETURN_IF_ERROR(CheckIndexType(splits.dtype(), name));
  if (splits.size() == 0 || splits.IntAt(0) != 0) {
    return InvalidArgument(name, " must start with 0");
  }
  RowSplits result;
  result.splits_.reserve(splits.size());
  for (int64_t i = 1; i < splits.size(); ++i) {
    const int64_t split = splits.IntAt(i);
    if (split < result.total()) {
      return InvalidArgument(name, " must be sorted, but ", split, " follows ", result.total());
    }
    result.splits_.push_back(split);
  }
  if (result.total() == size) return result;
  return InvalidArgument(name, " must end with ", size, ", not ", result.total());
}

absl::StatusOr<RowSplits> RowSplits::FromRowIds(const Tensor& ids, int64_t stride, int64_t rows,
                                                absl::string_view name) {
  RETURN_IF_ERROR(CheckIndexType(ids.dtype(), name));
  RETURN_IF_ERROR(CheckRowCount(rows));
  const int64_t count = ids.size() / stride;
  RowSplits result;
  for (int64_t i = 0; i < count; ++i) {
    const int64_t row = ids.IntAt(i * stride);
    if (row < 0 || row >= rows) {
      return InvalidArgument(name, " has row ", row, ", which is not in [0, ", rows, ")");
    }
    if (row < result.rows()) {
      return InvalidArgument(name, " must be sorted, but ", row, " follows ", result.rows());
    }
    result.splits_.resize(row + 1, i);
  }
  result.splits_.resize(rows + 1, count);
  return result;
}

absl::StatusOr<RowSplits> RowSplits::Uniform(int64_t rows, int64_t length) {
  RETURN_IF_ERROR(CheckRowCount(rows));
  RowSplits result;
  for (int64_t row = 0; row < rows; ++row) result.AddRow(length);
  return result;
}

void RowSplits::AddRow(int64_t length) {
  splits_.push_back(total() + std::min(length, std::numeric_limits<int64_t>::max() - total()));
}

int64_t RowSplits::LongestRow() const {
  int64_t longest = 0;
  for (int64_t row = 0; row < rows(); ++row) longest = std::max(longest, length(row));
  return longest;
}

absl::StatusOr<Tensor> RowSplits::ToTensor(DType dtype) const {
  RETURN_IF_ERROR(CheckIndexType(dtype, "row splits"));
  if (dtype == DType::kInt64) return Tensor::Vector<int64_t>(splits_);
  if (total() > std::numeric_limits<int32_t>::max()) {
    return InvalidArgument(total(), " values are too many for int32 row splits");
  }
  return Tensor::Vector<int32_t>(std::vector<int32_t>(splits_.begin(), splits_.end()));
}

absl::StatusOr<Tensor> RowSplits::SparseIndices() const {
  ASSIGN_OR_RETURN(Tensor indices, Tensor::Allocate(DType::kInt64, {total(), 2}));
  int64_t* next = indices.mutable_data<int64_t>();
  for (int64_t row = 0; row < rows(); ++row) {
    for (int64_t column = 0; column < length(row); ++column) {
      *next++ = row;
      *next++ = column;
    }
  }
  return indices;
}

Tensor RowSplits::SparseShape() const { return Tensor::Vector<int64_t>({rows(), LongestRow()}); }

absl::StatusOr<int64_t> CountRows(const OpContext& op, int input, absl::string_view name) {
  const Shape& shape = op.input_shape(input);
  if (!shape.has_rank()) return kUnknownDim;
  if (shape.rank() != 1 || shape[0] == 0) {
    return InvalidArgument(name, " must be a vector that starts with 0, but has shape ",
                           shape.ToString());
  }
  return shape[0] == kUnknownDim ? kUnknownDim : shape[0] - 1;
}

Shape SplitsShape(int64_t rows) {
  // A count that has saturated can only be that of a shape which no tensor has.
  return {rows == kUnknownDim || rows == INT64_MAX ? kUnknownDim : rows + 1};
}

}  // namespace planish
