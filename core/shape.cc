#include "core/shape.h"

#include <algorithm>
#include <limits>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/limits.h"
#include "core/status.h"

namespace planish {
namespace {

int64_t SaturatingMultiply(int64_t a, int64_t b) {
  int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? std::numeric_limits<int64_t>::max() : product;
}

}  // namespace

int64_t Product(DimSpan dims) {
  int64_t product = 1;
  for (const int64_t dim : dims) product = SaturatingMultiply(product, dim);
  return product;
}

Dims Concatenated(DimSpan front, DimSpan back) {
  Dims dims(front.begin(), front.end());
  dims.insert(dims.end(), back.begin(), back.end());
  return dims;
}

Dims DenseStrides(DimSpan dims) {
  Dims strides(dims.size());
  int64_t stride = 1;
  for (size_t axis = dims.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride = SaturatingMultiply(stride, dims[axis]);
  }
  return strides;
}

Shape Shape::Unranked() {
  Shape shape;
  shape.has_rank_ = false;
  return shape;
}

bool Shape::is_static() const {
  return has_rank_ && std::ranges::all_of(dims_, [](int64_t dim) { return dim >= 0; });
}

bool Shape::IsCompatibleWith(const Shape& other) const {
  if (!has_rank_ || !other.has_rank_) return true;
  return std::ranges::equal(dims_, other.dims_, [](int64_t a, int64_t b) {
    return a == b || a == kUnknownDim || b == kUnknownDim;
  });
}

std::optional<Shape> Shape::MergedWith(const Shape& other) const {
  if (!IsCompatibleWith(other)) return std::nullopt;
  if (!has_rank_) return other;
  Shape merged = *this;
  for (int axis = 0; axis < other.rank(); ++axis) {
    merged.dims_[axis] = std::max(dims_[axis], other[axis]);
  }
  return merged;
}

Shape Shape::CommonWith(const Shape& other) const {
  if (!has_rank_ || !other.has_rank_ || rank() != other.rank()) return Unranked();
  Shape common = *this;
  for (int axis = 0; axis < rank(); ++axis) {
    if (dims_[axis] != other[axis]) common.dims_[axis] = kUnknownDim;
  }
  return common;
}

std::string Shape::ToString() const {
  if (!has_rank_) return "[*]";
  const auto format = [](std::string* out, int64_t dim) {
    absl::StrAppend(out, dim == kUnknownDim ? "?" : absl::StrCat(dim));
  };
  return absl::StrCat("[", absl::StrJoin(dims_, ",", format), "]");
}

absl::Status CheckStridesIfEmpty(DimSpan dims) {
  if (std::ranges::count(dims, 0) == 0) return absl::OkStatus();
  constexpr int64_t kMaxSpan = int64_t{1} << 57;
  int64_t span = 1;
  for (const int64_t size : dims) span = SaturatingMultiply(span, std::max<int64_t>(size, 1));
  if (span <= kMaxSpan) return absl::OkStatus();
  return InvalidArgument("the shape ", Shape(dims).ToString(), " is too large, though empty");
}

absl::StatusOr<Shape> CheckedShape(DimSpan dims) {
  RETURN_IF_ERROR(limits::rank.Check(std::ssize(dims), "the rank"));
  for (const int64_t size : dims) {
    if (size < kUnknownDim) return InvalidArgument("a dimension is ", size);
  }
  RETURN_IF_ERROR(CheckStridesIfEmpty(dims));
  return Shape(dims);
}

}  // namespace planish
