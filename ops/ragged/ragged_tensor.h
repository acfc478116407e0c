// A ragged tensor as one value, rather than as the several tensors that a graph passes around.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graph/op_def.h"
#include "ops/support/allocating.h"
#include "ops/support/irregular/row_splits.h"

namespace planish::ragged {

struct RaggedTensor {
  // From the splits, outermost first, and then the values.
  static absl::StatusOr<RaggedTensor> Read(absl::Span<const Tensor* const> parts);
  // Takes the tensor apart again, into its splits and values.
  TensorsOr Parts(DType splits_dtype) const;

  // Without splits, the values must have an axis.
  int64_t rows() const { return splits.empty() ? values.shape()[0] : splits[0].rows(); }

  // The listed rows, which must exist.
  absl::StatusOr<RaggedTensor> TakeRows(DimSpan picks) const;
  // One row, with one axis fewer.
  absl::StatusOr<RaggedTensor> Row(int64_t row) const;
  // Turns the first axis into these, each after the first as a level of equal rows.
  absl::Status DivideRows(DimSpan dims);

  // Each level divides the rows of the next, and the last the first axis of the values.
  std::vector<RowSplits> splits;
  Tensor values;
};

// For shape rules: the first inputs must be that many splits, and then values.
absl::Status CheckRaggedInputs(const OpContext& op, int ragged_rank);

// The dimensions after the first.
inline DimSpan InnerDims(const Shape& values) { return DimSpan(values.dims()).subspan(1); }
Dims WithRows(int64_t rows, DimSpan inner_dims);

}  // namespace planish::ragged
