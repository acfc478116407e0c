// Functions that are defined by integrals. Each sums a series in float64.

#include <cmath>
#include <complex>
#include <limits>
#include <numbers>

#include "ops/math/register.h"
#include "ops/support/elementwise.h"
#include "ops/support/piecewise_polynomial.h"

namespace planish {
namespace {

using std::numbers::pi;

constexpr double kSeriesCost = 200;
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// The sum of terms 0 to `last`, where term n is the one before times `ratio(n)`. It ends early once
// they no longer matter.
template <typename T, typename Ratio>
T SumSeries(T term, int last, Ratio ratio) {
  T sum = term;
  for (int n = 1; n <= last && std::abs(term) > 0x1p-56 * std::abs(sum); ++n) {
    term *= ratio(static_cast<double>(n));
    sum += term;
  }
  return sum;
}

// More than a convergent series here needs.
constexpr int kMaxTerms = 200;
// An asymptotic series takes over where this many terms still shrink, and reach full precision.
constexpr int kAsymptoticTerms = 40;

// The integral of exp(c t^2) from 0 to x.
template <typename T>
T GaussianIntegral(T c, double x) {
  return SumSeries<T>(x, kMaxTerms,
                      [&](double n) { return c * (x * x * (2 * n - 1) / (n * (2 * n + 1))); });
}

double Dawson(double x) {
  if (x * x < kAsymptoticTerms) return std::exp(-x * x) * GaussianIntegral(1.0, x);
  return SumSeries(0.5 / x, kAsymptoticTerms, [&](double n) { return (n - 0.5) / (x * x); });
}

double ExponentialIntegral(double x) {
  if (x < 0) return kNan;
  if (x < kAsymptoticTerms) {
    return std::numbers::egamma + std::log(x) +
           SumSeries(x, kMaxTerms, [&](double n) { return x * n / ((n + 1) * (n + 1)); });
  }
  return std::exp(x) / x * SumSeries(1.0, kAsymptoticTerms, [&](double n) { return n / x; });
}

// The cosine integral is the real part, and the sine integral the imaginary one.
std::complex<double> Fresnel(double x) {
  constexpr double kSeriesLimit = 1.5;  // Beyond it the terms cancel.
  const double magnitude = std::abs(x);
  if (magnitude < kSeriesLimit) return GaussianIntegral(std::complex(0.0, pi / 2), x);
  const std::complex limit = std::complex(0.5, 0.5) * std::copysign(1.0, x);
  if (std::isnan(x)) return {kNan, kNan};
  if (std::isinf(x * x)) return limit;
  // limit * erf(z), by Laplace's continued fraction.
  const std::complex z = std::complex(0.5, -0.5) * (std::sqrt(pi) * magnitude);
  std::complex fraction = z;
  // It converges as exp(-2.5 x sqrt(n)).
  for (int n = 12 + static_cast<int>(450 / (x * x)); n > 0; --n) fraction = z + 0.5 * n / fraction;
  const double phase = pi / 2 * std::fmod(x * x, 4);
  const std::complex turn(std::cos(phase), std::sin(phase));
  return limit * (1.0 - turn * std::numbers::inv_sqrtpi / fraction);
}

// For |x| <= 1/2.
double Dilogarithm(double x) {
  return SumSeries(x, kMaxTerms, [&](double n) { return x * n * n / ((n + 1) * (n + 1)); });
}

// The dilogarithm of 1 - x.
double Spence(double x) {
  if (x < 0) return kNan;
  if (x > 1.5) return -Spence(1 / x) - std::log(x) * std::log(x) / 2;
  if (x >= 0.5) return Dilogarithm(1 - x);
  return pi * pi / 6 - (x == 0 ? 0 : std::log(x) * std::log1p(-x)) - Dilogarithm(x);
}

}  // namespace

void RegisterIntegralOps(OpTable& ops) {
  const auto add = [&]<typename Function>(const char* name, Function /*function*/) {
    const auto rounded = []<typename T>(T x) { return static_cast<T>(Function{}(x)); };
    ops.Add(ElementwiseOp(UnarySignature(name), SmoothLoops(rounded, kSeriesCost)));
  };
  add("Dawsn", [](double x) { return Dawson(x); });
  add("Expint", [](double x) { return ExponentialIntegral(x); });
  add("FresnelCos", [](double x) { return Fresnel(x).real(); });
  add("FresnelSin", [](double x) { return Fresnel(x).imag(); });
  add("Spence", [](double x) { return Spence(x); });
}

}  // namespace planish
