#include "frontends/emit/sizes.h"

#include <algorithm>
#include <numeric>

#include "frontends/emit/arithmetic.h"

namespace planish::emit {
namespace {

using Folded = std::optional<int64_t>;

// Each takes a node, and their number costs a file only a few bytes.
constexpr int64_t kMaxElements = 1 << 12;

Expr Reshaped(Expr x, DimSpan dims) {
  return x.shape() == Shape(dims) ? x : Op("Reshape", {x, x.emitter->Ints(dims)});
}

Size ElementOf(Expr vector, int64_t index) {
  Emitter& emitter = *vector.emitter;
  if (const Folded known = emitter.KnownElement(vector, index)) return *known;
  return Op("GatherV2", {vector, emitter.Int(index), emitter.Int(0)});
}

}  // namespace

Size::Size(Expr scalar) : expr_(Cast(Reshaped(scalar, {}), DType::kInt64)) {
  if (const std::optional<Dims> known = expr_.ints()) *this = Size(known->front());
}

Expr Size::In(Emitter& emitter, DType dtype) const {
  return Cast(expr_ ? expr_ : emitter.Int(value_), dtype);
}

Size Size::Combine(absl::string_view op, const Size& a, const Size& b,
                   Folded (*fold)(int64_t, int64_t)) {
  if (a.expr_ || b.expr_) {
    Emitter& emitter = *(a.expr_ ? a : b).expr_.emitter;
    return Op(op, {a.In(emitter), b.In(emitter)});
  }
  const Folded result = fold(a.value_, b.value_);
  Require(result.has_value(), "there is no size ", op, "(", a.value_, ", ", b.value_, ")");
  return *result;
}

Size operator+(const Size& a, const Size& b) {
  if (a.Is(0) || b.Is(0)) return a.Is(0) ? b : a;
  return Size::Combine("AddV2", a, b, [](int64_t x, int64_t y) {
    return __builtin_add_overflow(x, y, &x) ? Folded() : x;
  });
}

Size operator-(const Size& a, const Size& b) {
  if (b.Is(0)) return a;
  return Size::Combine("Sub", a, b, [](int64_t x, int64_t y) {
    return __builtin_sub_overflow(x, y, &x) ? Folded() : x;
  });
}

Size operator*(const Size& a, const Size& b) {
  if (a.Is(1) || b.Is(1)) return a.Is(1) ? b : a;
  return Size::Combine("Mul", a, b, [](int64_t x, int64_t y) {
    return __builtin_mul_overflow(x, y, &x) ? Folded() : x;
  });
}

Size operator/(const Size& a, const Size& b) {
  if (b.Is(1)) return a;
  return Size::Combine("Div", a, b, [](int64_t x, int64_t y) { return y <= 0 ? Folded() : x / y; });
}

Size Max(const Size& a, const Size& b) {
  return Size::Combine("Maximum", a, b,
                       [](int64_t x, int64_t y) { return Folded(std::max(x, y)); });
}

Size Min(const Size& a, const Size& b) {
  return Size::Combine("Minimum", a, b,
                       [](int64_t x, int64_t y) { return Folded(std::min(x, y)); });
}

std::optional<Dims> KnownDims(const Sizes& sizes) {
  Dims dims;
  for (const Size& size : sizes) {
    const Folded known = size.known();
    if (!known) return std::nullopt;
    dims.push_back(*known);
  }
  return dims;
}

Sizes Joined(Sizes front, const Sizes& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

Sizes Part(const Sizes& sizes, size_t first, std::optional<size_t> end) {
  const size_t stop = end.value_or(sizes.size());
  Require(first <= stop && stop <= sizes.size(), "an operand has too few axes");
  return {sizes.data() + first, sizes.data() + stop};
}

Size ProductOf(const Sizes& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), Size(1), std::multiplies());
}

Expr ShapeOf(Expr x) {
  if (x.shape().is_static()) return x.emitter->Ints(x.shape().dims());
  return Op("Shape", {x}, {{"out_type", DType::kInt64}});
}

Size SizeOf(Expr x, int64_t axis) {
  return x.dim(axis) != kUnknownDim ? x.dim(axis) : ElementOf(ShapeOf(x), x.Axis(axis));
}

Sizes SizesOf(Expr x) {
  Sizes sizes;
  for (int axis = 0; axis < x.rank(); ++axis) sizes.push_back(SizeOf(x, axis));
  return sizes;
}

Sizes ElementsOf(Expr vector) {
  if (vector.rank() == 0) return {vector};
  Require(vector.rank() == 1 && vector.known_dim(0) <= kMaxElements, "an operand of shape ",
          vector.shape().ToString(), " must be a short vector");
  if (const std::optional<Dims> known = vector.ints()) return AsSizes(*known);
  Sizes sizes;
  for (int64_t i = 0; i < vector.dim(0); ++i) sizes.push_back(ElementOf(vector, i));
  return sizes;
}

Expr Vector(Emitter& emitter, const Sizes& sizes) {
  if (const std::optional<Dims> known = KnownDims(sizes)) return emitter.Ints(*known);
  Exprs scalars;
  for (const Size& size : sizes) scalars.push_back(size.In(emitter));
  return Op("Pack", scalars);
}

Sizes WithSizesAt(Sizes sizes, Expr axes, const Sizes& values) {
  const int64_t rank = std::ssize(sizes);
  const Sizes places = axes ? ElementsOf(axes) : AsSizes(Axes(0, std::ssize(values)));
  Require(places.size() == values.size(), places.size(), " axes have ", values.size(), " values");
  if (const std::optional<Dims> known = KnownDims(places)) {
    for (size_t i = 0; i < values.size(); ++i) {
      const int64_t axis = (*known)[i];
      Require(axis >= -rank && axis < rank, "there is no axis ", axis, " among ", rank);
      sizes[axis < 0 ? axis + rank : axis] = values[i];
    }
    return sizes;
  }
  Emitter& emitter = *axes.emitter;
  const Expr at = Reshaped(Select(axes < 0, axes + static_cast<double>(rank), axes), {-1, 1});
  return ElementsOf(
      Op("TensorScatterUpdate", {Vector(emitter, sizes), at, Vector(emitter, values)}));
}

Dims Axes(int64_t first, int64_t end) {
  Dims axes(std::max<int64_t>(end - first, 0));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

}  // namespace planish::emit
