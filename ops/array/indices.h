// Reads tensors of indices, whichever index type they have.
#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "graph/op_def.h"

namespace planish::array {

inline constexpr TypeList<int16_t, int32_t, int64_t> kIndexTypes;

// Also passes a type that is not known yet.
absl::Status CheckIndexType(DType dtype, absl::string_view name);

// The shape of the slices of `data` that the elements of `indices` stand for, one each.
absl::StatusOr<Shape> SliceShapeUnder(const Shape& data, const Shape& indices,
                                      absl::string_view name);
// Values that are counted have a weight each, or none has.
absl::Status CheckWeights(const Shape& weights, const Shape& values);
// The dimensions [rows, slice...].
Dims RowsOf(int64_t rows, DimSpan slice);

// "indices[1,0]" for the flat `position` within `dims`.
std::string NameElement(absl::string_view name, DimSpan dims, int64_t position);

// Whether the attribute `bad_indices_policy` asks to skip what is out of range.
absl::StatusOr<bool> IgnoresBadIndices(const AttrMap& attrs);

// A view of a tensor that passed CheckIndexType.
class Indices {
 public:
  explicit Indices(const Tensor& tensor) : tensor_(tensor) {}

  int64_t size() const { return tensor_.size(); }
  int64_t operator[](int64_t position) const {
    if (tensor_.dtype() == DType::kInt32) return tensor_.data<int32_t>()[position];
    if (tensor_.dtype() == DType::kInt64) return tensor_.data<int64_t>()[position];
    return tensor_.data<int16_t>()[position];
  }

  // Every index must be in [0, limit).
  absl::Status CheckBelow(int64_t limit, absl::string_view name) const;
  absl::Status OutOfRange(int64_t position, int64_t limit, absl::string_view name) const;

  // Reads the indices as tuples of coordinates within `dims`, and writes the flat position that
  // each names, or kNoRow if it lies outside. Returns whether all lie inside.
  bool Flatten(DimSpan dims, absl::Span<int64_t> positions) const;
  // The positions, if all lie inside. The tuples themselves are laid out as `tuple_dims`.
  absl::StatusOr<Dims> PositionsWithin(DimSpan tuple_dims, DimSpan dims) const;
  absl::Status CheckWithin(DimSpan tuple_dims, DimSpan dims) const {
    return PositionsWithin(tuple_dims, dims).status();
  }

 private:
  const Tensor& tensor_;
};

}  // namespace planish::array
