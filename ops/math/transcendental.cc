// Exponentials, logarithms, circular and hyperbolic functions, and the error function.

#include <cmath>
#include <complex>

#include "ops/math/register.h"
#include "ops/support/elementwise.h"
#include "ops/support/vector_math.h"

namespace planish {
namespace {

using prim::Array;
using prim::Builder;
using enum prim::Opcode;

constexpr TypeList<float> kFloat32;
constexpr TypeList<double> kFloat64;

// These name a whole set of overloads, which C++ can't pass as it is.
#define VECTORIZED(types, function) \
  SpanLoops(types, [](auto... arguments) { vector_math::function(arguments...); })
#define FROM_LIBM(types, function) \
  UnaryLoops(types, [](auto x) { return std::function(x); }, kScalarMathCost)

constexpr auto kComplexExpm1 = []<typename T>(std::complex<T> z) -> std::complex<T> {
  const T half_sine = std::sin(z.imag() / 2);
  return {std::expm1(z.real()) * std::cos(z.imag()) - 2 * half_sine * half_sine,
          std::exp(z.real()) * std::sin(z.imag())};
};

constexpr auto kLog1pOf = []<typename T>(T x) -> T {
  if constexpr (kIsComplex<T>) {
    // The last factor undoes the rounding of the sum.
    const T sum = T(1) + x;
    if (sum == T(1)) return x;
    const T logarithm = std::log(sum);
    return std::isfinite(logarithm.real()) ? logarithm * (x / (sum - T(1))) : logarithm;
  } else {
    return std::log1p(x);
  }
};

constexpr auto kComplexLogistic = []<typename T>(T z) { return T(1) / (T(1) + std::exp(-z)); };

constexpr auto kXlogy = []<typename T>(T x, T y) { return x == T(0) ? T(0) : x * std::log(y); };
constexpr auto kXlog1py = []<typename T>(T x, T y) { return x == T(0) ? T(0) : x * kLog1pOf(y); };

template <prim::Opcode kLogarithm>
Array LowerXTimesLog(Builder& b, const Array& x, const Array& y) {
  return b.Select(b.Binary(kEqual, x, 0), b.Scalar(x.dtype, 0),
                  b.Binary(kMul, x, b.Unary(kLogarithm, y)));
}

// Reducing a larger angle takes many more digits of pi, so it is left to the kernel.
template <prim::Opcode kFunction>
Array LowerCircular(Builder& b, const Array& x) {
  const Array magnitude = b.Unary(kAbs, x);
  b.Guard(b.Unary(kNot, b.Binary(kAnd, b.Binary(kLess, prim::kMaxAngle, magnitude),
                                 b.Binary(kLess, magnitude, INFINITY))));
  return b.Unary(kFunction, x);
}

}  // namespace

void RegisterTranscendentalOps(OpTable& ops) {
  const auto add = [&](const char* name, const LoopTable& loops, const Lowering& lower = nullptr) {
    ops.Add(ElementwiseOp(UnarySignature(name), loops, lower));
  };
  const auto complexes = [](auto function) {
    return UnaryLoops(kComplexes, function, kScalarMathCost);
  };
  add("Exp", VECTORIZED(kFloats, Exp) | FROM_LIBM(kComplexes, exp), LowerTo(kExp));
  add("Expm1", VECTORIZED(kFloats, Expm1) | complexes(kComplexExpm1), LowerTo(kExpm1));
  add("Log", VECTORIZED(kFloats, Log) | FROM_LIBM(kComplexes, log), LowerTo(kLog));
  add("Log1p", VECTORIZED(kFloats, Log1p) | complexes(kLog1pOf), LowerTo(kLog1p));
  add("Sigmoid", VECTORIZED(kFloats, Logistic) | complexes(kComplexLogistic), LowerTo(kLogistic));
  add("Erf", VECTORIZED(kFloat32, Erf) | FROM_LIBM(kFloat64, erf), LowerTo(kErf));
  add("Erfc", VECTORIZED(kFloat32, Erfc) | FROM_LIBM(kFloat64, erfc), LowerTo(kErfc));
  add("Tanh", VECTORIZED(kFloat32, Tanh) | FROM_LIBM(kFloat64 | kComplexes, tanh), LowerTo(kTanh));
  add("Sin", VECTORIZED(kFloat32, Sin) | FROM_LIBM(kFloat64 | kComplexes, sin),
      LowerTo(LowerCircular<kSin>));
  add("Cos", VECTORIZED(kFloat32, Cos) | FROM_LIBM(kFloat64 | kComplexes, cos),
      LowerTo(LowerCircular<kCos>));
  add("Tan", FROM_LIBM(kFloatsAndComplexes, tan));
  add("Asin", FROM_LIBM(kFloatsAndComplexes, asin));
  add("Acos", FROM_LIBM(kFloatsAndComplexes, acos));
  add("Atan", FROM_LIBM(kFloatsAndComplexes, atan));
  add("Sinh", FROM_LIBM(kFloatsAndComplexes, sinh));
  add("Cosh", FROM_LIBM(kFloatsAndComplexes, cosh));
  add("Asinh", FROM_LIBM(kFloatsAndComplexes, asinh));
  add("Acosh", FROM_LIBM(kFloatsAndComplexes, acosh));
  add("Atanh", FROM_LIBM(kFloatsAndComplexes, atanh));

  constexpr auto kAtan2 = [](auto y, auto x) { return std::atan2(y, x); };
  ops.Add(
      ElementwiseOp("Atan2(y: T, x: T) -> (z: T)", BinaryLoops(kFloats, kAtan2, kScalarMathCost)));
  ops.Add(ElementwiseOp(BinarySignature("Xlogy"),
                        BinaryLoops(kFloatsAndComplexes, kXlogy, kScalarMathCost),
                        LowerTo(LowerXTimesLog<kLog>)));
  ops.Add(ElementwiseOp(BinarySignature("Xlog1py"),
                        BinaryLoops(kFloatsAndComplexes, kXlog1py, kScalarMathCost),
                        LowerTo(LowerXTimesLog<kLog1p>)));
}

}  // namespace planish
