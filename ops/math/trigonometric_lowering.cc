#include "ops/math/trigonometric_lowering.h"

#include <cmath>
#include <numbers>

namespace planish::trigonometry {
namespace {

using prim::Array;
using prim::Builder;
using enum prim::Opcode;

// Beside the square of this, 1 is lost in rounding.
constexpr double kHuge = 1e9;
// Beside the exponential of this, so is its reciprocal.
constexpr double kLogOfHuge = 20;

// Reducing a larger angle takes many more digits of pi, so it is left to the kernel.
void GuardAngle(Builder& b, const Array& x) {
  const Array magnitude = b.Unary(kAbs, x);
  b.Guard(b.Unary(kNot, b.Binary(kAnd, b.Binary(kLess, prim::kMaxAngle, magnitude),
                                 b.Binary(kLess, magnitude, INFINITY))));
}

Array HasSignBit(Builder& b, const Array& x) {
  return b.Binary(kLess, b.Bitcast(x, x.dtype == DType::kFloat64 ? DType::kInt64 : DType::kInt32),
                  0);
}

Array WithSignOf(Builder& b, const Array& magnitude, const Array& x) {
  return b.Select(HasSignBit(b, x), b.Unary(kNeg, magnitude), magnitude);
}

// e^x / 2, which is finite for somewhat longer than e^x.
Array HalfExp(Builder& b, const Array& x) {
  const Array root = b.Unary(kExp, b.Binary(kMul, x, 0.5));
  return b.Binary(kMul, b.Binary(kMul, root, 0.5), root);
}

// log(1 + rest), where 1 + rest tends to 2 x, and has overflowed if x is huge.
Array AreaFunction(Builder& b, const Array& x, const Array& rest) {
  const Array is_huge = b.Binary(kLess, kHuge, x);
  const Array log = b.Unary(kLog1p, b.Select(is_huge, b.Binary(kSub, x, 1), rest));
  return b.Select(is_huge, b.Binary(kAdd, log, std::numbers::ln2), log);
}

}  // namespace

Array Sin(Builder& b, const Array& x) {
  GuardAngle(b, x);
  return b.Unary(kSin, x);
}

Array Cos(Builder& b, const Array& x) {
  GuardAngle(b, x);
  return b.Unary(kCos, x);
}

Array Tan(Builder& b, const Array& x) { return b.Binary(kDiv, Sin(b, x), b.Unary(kCos, x)); }

Array Asin(Builder& b, const Array& x) {
  const Array cosine = b.Unary(kSqrt, b.Binary(kMul, b.Binary(kSub, 1, x), b.Binary(kAdd, 1, x)));
  return b.Unary(kAtan, b.Binary(kDiv, x, cosine));
}

Array Acos(Builder& b, const Array& x) {
  const Array ratio = b.Binary(kDiv, b.Binary(kSub, 1, x), b.Binary(kAdd, 1, x));
  return b.Binary(kMul, b.Unary(kAtan, b.Unary(kSqrt, ratio)), 2);
}

Array Atan2(Builder& b, const Array& y, const Array& x) {
  const Array rise = b.Unary(kAbs, y);
  const Array run = b.Unary(kAbs, x);
  // Two zeros have the slope 0, and two infinities the slope 1.
  const Array slope =
      b.Select(b.Binary(kEqual, rise, run), b.Convert(b.Binary(kNotEqual, rise, 0), y.dtype),
               b.Binary(kDiv, rise, run));
  const Array angle = b.Unary(kAtan, slope);
  return WithSignOf(b, b.Select(HasSignBit(b, x), b.Binary(kSub, std::numbers::pi, angle), angle),
                    y);
}

Array Sinh(Builder& b, const Array& x) {
  const Array magnitude = b.Unary(kAbs, x);
  const Array e = b.Unary(kExpm1, magnitude);
  const Array near =
      b.Binary(kMul, b.Binary(kAdd, e, b.Binary(kDiv, e, b.Binary(kAdd, e, 1))), 0.5);
  return WithSignOf(
      b, b.Select(b.Binary(kLess, magnitude, kLogOfHuge), near, HalfExp(b, magnitude)), x);
}

Array Cosh(Builder& b, const Array& x) {
  const Array half = HalfExp(b, b.Unary(kAbs, x));
  return b.Binary(kAdd, half, b.Binary(kDiv, 0.25, half));
}

Array Asinh(Builder& b, const Array& x) {
  const Array magnitude = b.Unary(kAbs, x);
  const Array square = b.Binary(kMul, x, x);
  const Array root = b.Unary(kSqrt, b.Binary(kAdd, square, 1));
  const Array rest = b.Binary(kAdd, magnitude, b.Binary(kDiv, square, b.Binary(kAdd, root, 1)));
  return WithSignOf(b, AreaFunction(b, magnitude, rest), x);
}

Array Acosh(Builder& b, const Array& x) {
  const Array excess = b.Binary(kSub, x, 1);
  const Array root = b.Unary(kSqrt, b.Binary(kMul, excess, b.Binary(kAdd, x, 1)));
  return b.Select(b.Binary(kLess, x, 1), b.Scalar(x.dtype, NAN),
                  AreaFunction(b, x, b.Binary(kAdd, excess, root)));
}

Array Atanh(Builder& b, const Array& x) {
  const Array magnitude = b.Unary(kAbs, x);
  const Array rest = b.Binary(kDiv, b.Binary(kMul, magnitude, 2), b.Binary(kSub, 1, magnitude));
  return WithSignOf(b, b.Binary(kMul, b.Unary(kLog1p, rest), 0.5), x);
}

}  // namespace planish::trigonometry
