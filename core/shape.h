// Tensor shapes, whole or partly known.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"

namespace planish {

using Dims = absl::InlinedVector<int64_t, 5>;
using DimSpan = absl::Span<const int64_t>;

inline constexpr int64_t kUnknownDim = -1;

// The product of known dimensions, saturating at INT64_MAX.
int64_t Product(DimSpan dims);
Dims Concatenated(DimSpan front, DimSpan back);
// The row-major strides of a dense array, in elements.
Dims DenseStrides(DimSpan dims);

constexpr int64_t CeilDiv(int64_t a, int64_t b) { return (a + b - 1) / b; }
constexpr int64_t RoundUp(int64_t a, int64_t multiple) { return CeilDiv(a, multiple) * multiple; }

// A shape whose rank, or any of whose dimensions, may be unknown. A Tensor's is always static.
class Shape {
 public:
  // A scalar.
  Shape() = default;
  Shape(std::initializer_list<int64_t> dims) : dims_(dims) {}
  explicit Shape(DimSpan dims) : dims_(dims.begin(), dims.end()) {}

  static Shape Unranked();
  static Shape OfRank(int rank) { return Shape(Dims(rank, kUnknownDim)); }

  bool has_rank() const { return has_rank_; }
  bool is_static() const;
  bool is_scalar() const { return has_rank_ && dims_.empty(); }

  // These need a rank.
  int rank() const { return static_cast<int>(dims_.size()); }
  const Dims& dims() const { return dims_; }
  int64_t operator[](int axis) const { return dims_[axis]; }

  // kUnknownDim unless the shape is static.
  int64_t num_elements() const { return is_static() ? Product(dims_) : kUnknownDim; }

  // What is known from both shapes, or nothing if no tensor could have both.
  std::optional<Shape> MergedWith(const Shape& other) const;
  bool IsCompatibleWith(const Shape& other) const;
  // What is known of a tensor that has one shape or the other.
  Shape CommonWith(const Shape& other) const;

  // "[2,?,3]", or "[*]" without a rank.
  std::string ToString() const;

  bool operator==(const Shape& other) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const Shape& shape) {
    return H::combine(std::move(state), shape.has_rank_, shape.dims_);
  }

 private:
  Dims dims_;
  bool has_rank_ = true;
};

// No size bounds the other axes of an empty tensor, but its strides in bytes must not overflow.
absl::Status CheckStridesIfEmpty(DimSpan dims);

// For dimensions from outside, which may be kUnknownDim. Fails on a lesser one, on too many, and as
// CheckStridesIfEmpty does.
absl::StatusOr<Shape> CheckedShape(DimSpan dims);

}  // namespace planish
