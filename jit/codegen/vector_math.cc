#include "jit/codegen/vector_math.h"

#include <array>
#include <cmath>
#include <numbers>

namespace planish::jit {
namespace {

// Minimax fits, from tools/fit_polynomials.py.
constexpr std::array kExpm1Tail = {0.49999997f, 0.16666543f, 0.0416672f, 0.008366534f,
                                   0.0013882519f};
constexpr std::array kLog1pTail = {-0.49999988f, 0.33333325f,  -0.25001583f,
                                   0.20001976f,  -0.16609077f, 0.1418178f,
                                   -0.13242976f, 0.1290469f,   -0.076221086f};
constexpr std::array kErfNearZero = {1.1283791f,    -0.37612626f,   0.112836f,    -0.026854444f,
                                     0.0051895357f, -0.0008020842f, 7.889123e-05f};
constexpr std::array kLogErfc = {-0.00035371876f, -1.12704f,     -0.6382257f,   -0.10303737f,
                                 0.02180532f,     -0.002939608f, 0.00018557407f};
constexpr std::array kScaledErfc = {0.2820652f,   0.28284222f, 0.23877624f, 0.22489293f,
                                    -0.09634747f, 0.41744947f, -0.6652596f, 0.4252485f,
                                    -0.12164924f, 0.011981709f};
constexpr std::array kCoarseExp2 = {0.99992806f, 0.69326097f, 0.24261113f, 0.055171665f};
constexpr std::array kCoarseLog2Erfc = {-0.00020463868f, -1.6227969f,  -0.9384621f,
                                        -0.12269887f,    0.016767833f, -0.0008765592f};

// ln 2 in two parts. The first is short, so its product with an exponent is exact.
constexpr double kLn2High = 355.0 / 512;
constexpr double kLn2Low = std::numbers::ln2 - kLn2High;
constexpr int kMantissaBits = 23;
constexpr int kExponentBias = 127;
// Adding this rounds to an integer, and leaves it with the bias in the low bits of the sum.
constexpr double kShifter = 1.5 * (1 << kMantissaBits) + kExponentBias;

// For an exponent that a normal float can have, or one less, which gives 0. It carries the bias.
Vector PowerOfTwo(Vector biased) { return (biased << kMantissaBits).FloatFromBits(); }

// e^x = 2^n * e^r, for an integer n and a small r.
struct ExpParts {
  explicit ExpParts(Vector x) : biased(x), r(x) {
    const Vector shifter = x.Splat(kShifter);
    const Vector shifted = MulAdd(x, std::numbers::log2e, shifter);
    const Vector n = shifted - shifter;
    biased = shifted.Bits();
    r = MulAdd(n, -kLn2Low, MulAdd(n, -kLn2High, x));
  }

  Vector ExpOfR() const {
    const Vector one = r.Splat(1);
    return MulAdd(MulAdd(r.Polynomial(kExpm1Tail), r, one), r, one);
  }
  Vector Expm1OfR() const { return MulAdd(r * r, r.Polynomial(kExpm1Tail), r); }

  // n plus the bias, under high bits that PowerOfTwo shifts out.
  Vector biased;
  Vector r;
};

// For x up to 88, where 2^n is still finite.
Vector ExpWithoutOverflow(Vector x) {
  const ExpParts parts(x.AtLeast(-88));
  return parts.ExpOfR() * PowerOfTwo(parts.biased);
}

}  // namespace

Vector Exp(Vector x) {
  const ExpParts parts(x.AtLeast(-104).AtMost(89));
  // In two steps, since 2^128 overflows though some of its multiples don't.
  const Vector sum = parts.biased + kExponentBias;
  const Vector half = sum >> 1;
  return parts.ExpOfR() * PowerOfTwo(half) * PowerOfTwo(sum - half);
}

Vector Expm1(Vector x) {
  const ExpParts parts(x.AtLeast(-18).AtMost(89));
  const Vector half_scale = PowerOfTwo(parts.biased - 1);
  return Select(x.Abs() < 0x1p-25, x, MulAdd(parts.Expm1OfR(), half_scale, half_scale - 0.5) * 2);
}

Vector Log(Vector x) {
  // x = 2^exponent * (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
  const Vector exponent = (x.Bits() - x.Splat(std::numbers::sqrt2 / 2).Bits()) >> kMantissaBits;
  const Vector f = (x.Bits() - (exponent << kMantissaBits)).FloatFromBits() - 1;
  const Vector n = exponent.ToFloat();
  const Vector log = MulAdd(n, kLn2High, MulAdd(f * f, f.Polynomial(kLog1pTail), n * kLn2Low) + f);
  const Vector of_nonpositive = Select(x == 0, x.Splat(-INFINITY), x.Splat(NAN));
  return Select(x > 0, Select(x < INFINITY, log, x), of_nonpositive);
}

Vector Log1p(Vector x) {
  // The quotient makes up for what the sum lost to rounding.
  const Vector sum = x + 1;
  return Select(sum == 1, x, Select(x == INFINITY, x, Log(sum) * (x / (sum - 1))));
}

Vector Tanh(Vector x) {
  const ExpParts parts(x.Abs().AtMost(10) * 2);
  const Vector scale = PowerOfTwo(parts.biased);
  const Vector expm1 = MulAdd(parts.Expm1OfR(), scale, scale - 1);
  return (expm1 / (expm1 + 2)).WithSignOf(x);
}

// Below -88 the result is a denormal either way.
Vector Logistic(Vector x) {
  const ExpParts parts(-x.AtLeast(-88).AtMost(88));
  return 1 / MulAdd(parts.ExpOfR(), PowerOfTwo(parts.biased), x.Splat(1));
}

Vector Erf(Vector x) {
  const Vector magnitude = x.Abs();
  const Vector far = 1 - ExpWithoutOverflow(magnitude.AtMost(4).Polynomial(kLogErfc));
  return Select(magnitude < 1, x * (x * x).Polynomial(kErfNearZero), far.WithSignOf(x));
}

Vector Erfc(Vector x) {
  const Vector magnitude = x.Abs().AtMost(10.1);
  const Vector t = 2 / (magnitude + 2);
  // The exponential magnifies the rounding error of the square, so that error is taken back out.
  const Vector square = magnitude * magnitude;
  const Vector scaled = t * t.Polynomial(kScaledErfc);
  const Vector corrected = MulAdd(scaled, ExactMulAdd(-magnitude, magnitude, square), scaled);
  const Vector tail = corrected * ExpWithoutOverflow(-square);
  return Select(magnitude < 0x1p-26, x.Splat(1), Select(x < 0, 2 - tail, tail));
}

Vector CoarseErfc(Vector x) {
  const Vector exponent = x.Abs().Polynomial(kCoarseLog2Erfc).AtLeast(-kExponentBias);
  const Vector shifted = exponent + kShifter;
  const Vector fraction = exponent - (shifted - kShifter);
  const Vector tail = fraction.Polynomial(kCoarseExp2) * PowerOfTwo(shifted.Bits());
  return Select(x < 0, 2 - tail, tail);
}

}  // namespace planish::jit
