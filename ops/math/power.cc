// Powers and roots.

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <type_traits>
#include <utility>

#include "ops/math/register.h"
#include "ops/support/elementwise.h"
#include "ops/support/scalar_math.h"

namespace planish {
namespace {

using prim::Array;
using prim::Builder;
using enum prim::Opcode;

// Repeated multiplication loses up to half an ULP for each unit of the exponent.
constexpr double kMaxLoweredExponent = 8;

constexpr auto kSqrtOf = [](auto x) { return std::sqrt(x); };
constexpr auto kRsqrtOf = []<typename T>(T x) { return T(1) / std::sqrt(x); };

Array LowerRsqrt(Builder& b, const Array& x) { return b.Binary(kDiv, 1, b.Unary(kSqrt, x)); }

constexpr auto kIntegerPower = []<typename T>(T base, T exponent) {
  T power = 1;
  for (; exponent > 0; exponent >>= 1, base = Times{}(base, base)) {
    if (exponent & 1) power = Times{}(power, base);
  }
  return power;
};

// Squares and cubes are most of what models ask for, and far cheaper than the general case.
constexpr auto kPower = []<typename T>(T base, T exponent) -> T {
  if (exponent == T(2)) return base * base;
  if constexpr (std::is_same_v<T, float>) {
    if (exponent == 3) return static_cast<float>(double{base} * base * base);
  }
  return exponent == T(0) ? T(1) : std::pow(base, exponent);
};

bool HasNegative(const Tensor& integers) {
  bool found = false;
  VisitType(kSignedIntegers, integers.dtype(), [&]<typename T>(T) {
    found = std::ranges::any_of(integers.values<T>(), [](T x) { return x < 0; });
  });
  return found;
}

OpSpec RejectingNegativeIntegerExponents(OpSpec spec) {
  spec.kernel = [make = std::move(spec.kernel)](const KernelSetup& op) -> absl::StatusOr<Kernel> {
    ASSIGN_OR_RETURN(Kernel kernel, make(op));
    if (!IsInteger(op.output_dtype()) || op.output_shape().num_elements() == 0) return kernel;
    kernel.run = [run = std::move(kernel.run)](const KernelArgs& args) {
      if (!HasNegative(args.input(1))) return run(args);
      return InvalidArgument("integers to negative integer powers are not allowed");
    };
    return kernel;
  };
  return FallibleOnIntegers(std::move(spec));
}

std::optional<double> SingleValue(const Tensor* tensor) {
  std::optional<double> value;
  if (tensor == nullptr || tensor->size() != 1) return value;
  VisitType(kReals, tensor->dtype(),
            [&]<typename T>(T) { value = static_cast<double>(*tensor->data<T>()); });
  return value;
}

Array WholePower(Builder& b, const Array& base, int exponent) {
  if (exponent == 0) return b.Broadcast(b.Scalar(base.dtype, 1), base.dims);
  if (exponent == 1) return base;
  const Array root = WholePower(b, base, exponent / 2);
  const Array square = b.Binary(kMul, root, root);
  return exponent % 2 == 0 ? square : b.Binary(kMul, square, base);
}

// Unlike the square root, the power of a half is positive at -0 and at -infinity.
Array HalfPower(Builder& b, const Array& base) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  return b.Select(b.Binary(kEqual, base, -kInfinity), b.Scalar(base.dtype, kInfinity),
                  b.Unary(kAbs, b.Unary(kSqrt, base)));
}

// The exponential magnifies the logarithm's error, so both are taken in float64.
Array Float32Power(Builder& b, const Array& base, const Array& exponent) {
  const auto wide = [&](const Array& x) { return b.Convert(x, DType::kFloat64); };
  const auto is_whole = [&](const Array& x) { return b.Binary(kEqual, b.Unary(kFloor, x), x); };
  const auto both = [&](const Array& p, const Array& q) { return b.Binary(kAnd, p, q); };
  const Array magnitude = b.Unary(kAbs, base);
  const Array power = b.Convert(
      b.Unary(kExp, b.Binary(kMul, wide(exponent), b.Unary(kLog, wide(magnitude)))), base.dtype);

  const Array has_whole_exponent = is_whole(exponent);
  const Array is_odd =
      both(has_whole_exponent, b.Unary(kNot, is_whole(b.Binary(kMul, exponent, 0.5))));
  const Array is_negative = both(is_odd, b.Binary(kLess, b.Bitcast(base, DType::kInt32), 0));
  const Array is_complex =
      both(b.Unary(kNot, has_whole_exponent),
           both(b.Binary(kLess, base, 0), b.Binary(kLess, magnitude, INFINITY)));
  // In these the product above may be 0 times infinity, or NaN.
  const Array is_unit =
      b.Binary(kOr, b.Binary(kOr, b.Binary(kEqual, exponent, 0), b.Binary(kEqual, base, 1)),
               both(has_whole_exponent, b.Binary(kEqual, base, -1)));
  const Array size = b.Select(is_unit, b.Scalar(base.dtype, 1),
                              b.Select(is_complex, b.Scalar(base.dtype, NAN), power));
  return b.Select(is_negative, b.Unary(kNeg, size), size);
}

std::vector<Array> LowerPow(const LoweringContext& op) {
  Builder& b = op.builder();
  const Array& base = op.input(0);
  const std::optional<double> exponent = SingleValue(op.input_value(1));
  if (IsFloat(base.dtype) && exponent != 2) b.RoundDifferently();
  if (exponent == 0.5) return {HalfPower(b, base)};
  if (exponent == -0.5) return {b.Binary(kDiv, 1, HalfPower(b, base))};
  if (exponent && *exponent == std::trunc(*exponent) &&
      std::abs(*exponent) <= kMaxLoweredExponent) {
    const int whole = static_cast<int>(*exponent);
    if (whole >= 0) return {WholePower(b, base, whole)};
    // Inverting first keeps every intermediate in range whenever the result is.
    if (IsFloat(base.dtype)) return {WholePower(b, b.Binary(kDiv, 1, base), -whole)};
  }
  if (base.dtype == DType::kFloat32) return {Float32Power(b, base, op.input(1))};
  b.Refuse("a power of this type is compiled only with a small constant exponent");
  return {};
}

}  // namespace

void RegisterPowerOps(OpTable& ops) {
  ops.Add(ElementwiseOp(UnarySignature("Sqrt"),
                        UnaryLoops(kFloatsAndComplexes, kSqrtOf, kVectorMathCost), LowerTo(kSqrt)));
  ops.Add(ElementwiseOp(UnarySignature("Rsqrt"),
                        UnaryLoops(kFloatsAndComplexes, kRsqrtOf, kVectorMathCost),
                        LowerTo(LowerRsqrt)));
  const LoopTable powers = BinaryLoops(kFloatsAndComplexes, kPower, kScalarMathCost) |
                           BinaryLoops(kSignedIntegers, kIntegerPower, kScalarMathCost);
  OpSpec power =
      RejectingNegativeIntegerExponents(ElementwiseOp(BinarySignature("Pow"), powers, LowerPow));
  power.neutral_operand = [](DType /*dtype*/, int side) {
    return side == 1 ? std::optional(1.0) : std::nullopt;
  };
  ops.Add(std::move(power));
}

}  // namespace planish
