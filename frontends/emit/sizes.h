// Integers that are known now or only when the graph runs, with one arithmetic for both.
#pragma once

#include <optional>
#include <vector>

#include "frontends/emit/emitter.h"

namespace planish::emit {

class Size {
 public:
  // NOLINTBEGIN(google-explicit-constructor): a size is either.
  Size(int64_t value = 0) : value_(value) {}
  // Of a tensor of one number.
  Size(Expr scalar);
  // NOLINTEND(google-explicit-constructor)

  std::optional<int64_t> known() const { return expr_ ? std::nullopt : std::optional(value_); }
  bool Is(int64_t value) const { return known() == value; }
  // As a scalar of that dtype.
  Expr In(Emitter& emitter, DType dtype = DType::kInt64) const;
  Expr Like(Expr x) const { return In(*x.emitter, x.dtype()); }

  friend Size operator+(const Size& a, const Size& b);
  friend Size operator-(const Size& a, const Size& b);
  friend Size operator*(const Size& a, const Size& b);
  // It rounds towards zero.
  friend Size operator/(const Size& a, const Size& b);
  friend Size Max(const Size& a, const Size& b);
  friend Size Min(const Size& a, const Size& b);

 private:
  static Size Combine(absl::string_view op, const Size& a, const Size& b,
                      std::optional<int64_t> (*fold)(int64_t, int64_t));

  int64_t value_ = 0;
  Expr expr_;
};
using Sizes = std::vector<Size>;

inline Sizes AsSizes(DimSpan dims) { return {dims.begin(), dims.end()}; }
std::optional<Dims> KnownDims(const Sizes& sizes);
Sizes Joined(Sizes front, const Sizes& back);
// From `first` up to `end`, which by default is the last.
Sizes Part(const Sizes& sizes, size_t first, std::optional<size_t> end = {});
Size ProductOf(const Sizes& sizes);

// A vector of int64.
Expr ShapeOf(Expr x);
Size SizeOf(Expr x, int64_t axis);
Sizes SizesOf(Expr x);
// The elements of a vector whose length is known.
Sizes ElementsOf(Expr vector);
Expr Vector(Emitter& emitter, const Sizes& sizes);
// `sizes`, with `values` in place of those at `axes`. Without axes they replace the first.
Sizes WithSizesAt(Sizes sizes, Expr axes, const Sizes& values);

// first, first + 1, ... below `end`.
Dims Axes(int64_t first, int64_t end);

}  // namespace planish::emit
