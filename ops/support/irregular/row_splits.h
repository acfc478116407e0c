// Rows of different lengths within one flat array: row i is [splits[i], splits[i + 1]).
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "graph/op_def.h"

namespace planish {

class RowSplits {
 public:
  // The splits of a tensor without rows.
  RowSplits() = default;

  // The splits must start at 0, never fall, and end at `size`.
  static absl::StatusOr<RowSplits> Read(const Tensor& splits, int64_t size, absl::string_view name);
  // From each element's row, which is every `stride`th integer of `ids`. They must never fall.
  static absl::StatusOr<RowSplits> FromRowIds(const Tensor& ids, int64_t stride, int64_t rows,
                                              absl::string_view name);
  static absl::StatusOr<RowSplits> Uniform(int64_t rows, int64_t length);

  // The total saturates, so that a tensor of that size fails to allocate.
  void AddRow(int64_t length);

  int64_t rows() const { return std::ssize(splits_) - 1; }
  // `row` may be rows().
  int64_t start(int64_t row) const { return splits_[row]; }
  int64_t length(int64_t row) const { return splits_[row + 1] - splits_[row]; }
  int64_t total() const { return splits_.back(); }
  int64_t LongestRow() const;

  // `dtype` must be int32 or int64.
  absl::StatusOr<Tensor> ToTensor(DType dtype) const;
  // The [total, 2] indices and the dense shape of a sparse matrix whose rows are filled from the
  // left.
  absl::StatusOr<Tensor> SparseIndices() const;
  Tensor SparseShape() const;

 private:
  std::vector<int64_t> splits_ = {0};
};

// For shape rules: checks that an input can be splits, and gives their rows or kUnknownDim.
absl::StatusOr<int64_t> CountRows(const OpContext& op, int input, absl::string_view name);
// For shape rules: the shape of the splits of that many rows, which may be kUnknownDim.
Shape SplitsShape(int64_t rows);

}  // namespace planish
