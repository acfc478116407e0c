// Gamma, beta, zeta and Bessel functions, and the inverse of the error function.

#include <cmath>
#include <limits>
#include <numbers>
#include <optional>
#include <unsupported/Eigen/SpecialFunctions>

#include "ops/math/register.h"
#include "ops/support/elementwise.h"
#include "ops/support/piecewise_polynomial.h"

namespace planish {
namespace {

// These sum a series or a continued fraction.
constexpr double kSeriesCost = 100;

// Names a whole set of overloads, which C++ can't pass as it is.
#define FROM_EIGEN(function) [](auto... arguments) { return Eigen::numext::function(arguments...); }

// Eigen gives infinities for what is no probability.
constexpr auto kNdtri = []<typename T>(T p) {
  return p < 0 || p > 1 ? std::numeric_limits<T>::quiet_NaN() : Eigen::numext::ndtri(p);
};

// At a pole, Eigen finds whether the order is even by way of an integer, which a huge one
// overflows.
template <auto kFunction>
constexpr auto kWithPoles = []<typename T>(T order, T x) {
  const bool is_pole = order >= T(0x1p62) && x <= 0 && x == std::floor(x);
  return is_pole ? std::numeric_limits<T>::infinity() : kFunction(order, x);
};
constexpr auto kPolygamma = FROM_EIGEN(polygamma);
constexpr auto kZeta = FROM_EIGEN(zeta);

// Going through the normal quantile loses the digits of a small x, and one Newton step finds them.
constexpr auto kErfinv = []<typename T>(T x) {
  double y = kNdtri(0.5 + 0.5 * x) / std::numbers::sqrt2;
  if (std::abs(x) < 0.5) y -= (std::erf(y) - x) * std::exp(y * y) / (2 * std::numbers::inv_sqrtpi);
  return static_cast<T>(y);
};

absl::Status BetaincShape(OpContext& op) {
  std::optional<Shape> shape;
  for (int i = 0; i < op.num_inputs(); ++i) {
    const Shape& operand = op.input_shape(i);
    if (operand.is_scalar()) continue;
    const std::optional<Shape> merged = operand.MergedWith(shape.value_or(operand));
    if (!merged) {
      return InvalidArgument("the inputs must be scalars or have one shape, not ",
                             shape->ToString(), " and ", operand.ToString());
    }
    shape = merged;
  }
  op.set_output_shape(0, shape.value_or(Shape()));
  return absl::OkStatus();
}

}  // namespace

void RegisterSpecialOps(OpTable& ops) {
  const auto unary = [&](const char* name, auto function) {
    ops.Add(ElementwiseOp(UnarySignature(name), SmoothLoops(function, kScalarMathCost)));
  };
  unary("Lgamma", FROM_EIGEN(lgamma));
  unary("Digamma", FROM_EIGEN(digamma));
  unary("Ndtri", kNdtri);
  unary("Erfinv", kErfinv);
  unary("BesselI0", FROM_EIGEN(bessel_i0));
  unary("BesselI0e", FROM_EIGEN(bessel_i0e));
  unary("BesselI1", FROM_EIGEN(bessel_i1));
  unary("BesselI1e", FROM_EIGEN(bessel_i1e));
  unary("BesselJ0", FROM_EIGEN(bessel_j0));
  unary("BesselJ1", FROM_EIGEN(bessel_j1));
  unary("BesselK0", FROM_EIGEN(bessel_k0));
  unary("BesselK0e", FROM_EIGEN(bessel_k0e));
  unary("BesselK1", FROM_EIGEN(bessel_k1));
  unary("BesselK1e", FROM_EIGEN(bessel_k1e));
  unary("BesselY0", FROM_EIGEN(bessel_y0));
  unary("BesselY1", FROM_EIGEN(bessel_y1));

  const auto binary = [&](const char* signature, auto function) {
    ops.Add(ElementwiseOp(signature, BinaryLoops(kFloats, function, kSeriesCost)));
  };
  binary("Igamma(a: T, x: T) -> (z: T)", FROM_EIGEN(igamma));
  binary("Igammac(a: T, x: T) -> (z: T)", FROM_EIGEN(igammac));
  binary("IgammaGradA(a: T, x: T) -> (z: T)", FROM_EIGEN(igamma_der_a));
  binary("Polygamma(a: T, x: T) -> (z: T)", kWithPoles<kPolygamma>);
  binary("Zeta(x: T, q: T) -> (z: T)", kWithPoles<kZeta>);

  constexpr auto kBetainc = FROM_EIGEN(betainc);
  LoopTable betainc;
  betainc.Add(DType::kFloat32, MapLoop<decltype(kBetainc), float, float, float>, kSeriesCost);
  betainc.Add(DType::kFloat64, MapLoop<decltype(kBetainc), double, double, double>, kSeriesCost);
  ops.Add({.signature = "Betainc(a: T, b: T, x: T) -> (z: T)",
           .shape = BetaincShape,
           .kernel = ElementwiseKernel(betainc)});
}

}  // namespace planish
