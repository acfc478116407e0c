// Exponentials, logarithms, circular and hyperbolic functions, and the error function.

#include <cmath>
#include <complex>

#include "ops/math/register.h"
#include "ops/math/trigonometric_lowering.h"
#include "ops/support/elementwise.h"
#include "ops/support/piecewise_polynomial.h"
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
#define SMOOTH(function)                                                   \
  (SmoothLoops([](auto x) { return std::function(x); }, kScalarMathCost) | \
   FROM_LIBM(kComplexes, function))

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
      LowerTo(trigonometry::Sin));
  add("Cos", VECTORIZED(kFloat32, Cos) | FROM_LIBM(kFloat64 | kComplexes, cos),
      LowerTo(trigonometry::Cos));
  add("Tan", SMOOTH(tan), LowerTo(trigonometry::Tan));
  add("Asin", SMOOTH(asin), LowerTo(trigonometry::Asin));
  add("Acos", SMOOTH(acos), LowerTo(trigonometry::Acos));
  add("Atan", SMOOTH(atan), LowerTo(kAtan));
  add("Sinh", SMOOTH(sinh), LowerTo(trigonometry::Sinh));
  add("Cosh", SMOOTH(cosh), LowerTo(trigonometry::Cosh));
  add("Asinh", SMOOTH(asinh), LowerTo(trigonometry::Asinh));
  add("Acosh", SMOOTH(acosh), LowerTo(trigonometry::Acosh));
  add("Atanh", SMOOTH(atanh), LowerTo(trigonometry::Atanh));

  constexpr auto kAtan2 = [](auto y, auto x) { return std::atan2(y, x); };
  ops.Add(ElementwiseOp("Atan2(y: T, x: T) -> (z: T)",
                        BinaryLoops(kFloats, kAtan2, kScalarMathCost),
                        LowerTo(trigonometry::Atan2)));
  ops.Add(ElementwiseOp(BinarySignature("Xlogy"),
                        BinaryLoops(kFloatsAndComplexes, kXlogy, kScalarMathCost),
                        LowerTo(LowerXTimesLog<kLog>)));
  ops.Add(ElementwiseOp(BinarySignature("Xlog1py"),
                        BinaryLoops(kFloatsAndComplexes, kXlog1py, kScalarMathCost),
                        LowerTo(LowerXTimesLog<kLog1p>)));
}

}  // namespace planish
