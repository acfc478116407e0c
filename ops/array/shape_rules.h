// What the array ops' shape rules share. `name` is what an error calls the input.
#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "graph/op_def.h"

namespace planish::array {

// Output 0 has the shape of input 0.
absl::Status UnchangedShape(OpContext& op);

// Sets an output's shape, unless offsets into it would overflow.
absl::Status SetOutputDims(OpContext& op, DimSpan dims, int output = 0);

// Arithmetic on dimensions that may be unknown. It saturates, and SetOutputDims refuses the result.
int64_t AddDims(int64_t a, int64_t b);
int64_t MultiplyDims(int64_t a, int64_t b);
absl::StatusOr<int64_t> DivideDim(int64_t dim, int64_t divisor, absl::string_view name);

// A negative axis counts from the end.
absl::StatusOr<int> CheckAxis(int64_t axis, int rank);
// For an axis that has been checked.
inline int WrapAxis(int64_t axis, int rank) {
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

// These pass an input of unknown rank.
absl::Status CheckRank(const OpContext& op, int input, absl::string_view name, int rank);
absl::Status CheckMinRank(const OpContext& op, int input, absl::string_view name, int rank);
absl::Status CheckShape(const OpContext& op, int input, absl::string_view name,
                        const Shape& expected);
// Old graphs often have a vector of one element where a scalar belongs.
absl::Status CheckOneElement(const OpContext& op, int input, absl::string_view name);

// A vector of integers, as far as it is known.
struct IntVector {
  int64_t size = kUnknownDim;
  std::optional<Dims> values;
};

// Readers of static inputs, which check the input's type and shape.
absl::StatusOr<std::optional<int64_t>> ReadInt(const OpContext& op, int input,
                                               absl::string_view name);
absl::StatusOr<std::optional<int>> ReadAxis(const OpContext& op, int input, int rank);
absl::StatusOr<IntVector> ReadInts(const OpContext& op, int input, absl::string_view name,
                                   int64_t expected_size = kUnknownDim);
// The shape that an input spells. It may hold -1 only if `allows_wildcard`.
absl::StatusOr<Shape> ReadShape(const OpContext& op, int input, absl::string_view name,
                                bool allows_wildcard = false);

// Amounts to add or remove at both ends of some axes.
struct Margins {
  // Reads the margins from an [axes, 2] matrix.
  static Margins Of(const Tensor& matrix);

  int64_t total(int axis) const { return AddDims(before[axis], after[axis]); }

  Dims before;
  Dims after;
};

// Each amount is kUnknownDim if the input's value is unknown.
absl::StatusOr<Margins> ReadMargins(const OpContext& op, int input, absl::string_view name,
                                    int axes);

}  // namespace planish::array
