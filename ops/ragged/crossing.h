// Feature crosses: within each row, every way to take one value from each of several columns.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/tensor.h"
#include "ops/support/irregular/row_splits.h"

namespace planish::ragged {

// Some strings or int64s for each row of a batch.
struct Column {
  static absl::StatusOr<Column> FromDense(const Tensor& matrix);
  static absl::StatusOr<Column> FromRagged(const Tensor& values, const Tensor& splits);
  static absl::StatusOr<Column> FromSparse(const Tensor& indices, const Tensor& values,
                                           const Tensor& dense_shape);

  RowSplits rows;
  Tensor values;
  bool is_sparse = false;
};

struct CrossHashing {
  // Hashes one value of a column.
  std::function<uint64_t(const Column&, int64_t index)> hash;
  // What the chain of fingerprints starts from, if not from the first column's.
  std::optional<uint64_t> seed;
  // With none, any non-negative int64 may result.
  int64_t buckets;
};

// In the order in which the last column changes fastest.
absl::StatusOr<Column> JoinCrosses(const std::vector<Column>& columns, absl::string_view separator);
absl::StatusOr<Column> HashCrosses(const std::vector<Column>& columns, const CrossHashing& hashing);

}  // namespace planish::ragged
