#include "jit/codegen/vector_math.h"

#include <array>
#include <cmath>
#include <numbers>
#include <span>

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

// The coefficients of x^first, x^(first + step) and so on: `sign` over their factorials. With a
// step of 2 the signs alternate.
template <size_t kCount>
constexpr std::array<double, kCount> TaylorSeries(int first, int step, double sign = 1) {
  std::array<double, kCount> coefficients{};
  double factorial = 1;
  for (int i = 0, n = 1; i < static_cast<int>(kCount); ++i) {
    for (; n <= first + i * step; ++n) factorial *= n;
    coefficients[i] = (step == 2 && i % 2 == 1 ? -sign : sign) / factorial;
  }
  return coefficients;
}

constexpr std::array kWideExpm1Tail = TaylorSeries<12>(2, 1);
constexpr std::array kSinTail = TaylorSeries<8>(3, 2, -1);
constexpr std::array kCosTail = TaylorSeries<8>(2, 2, -1);
// Float32 needs only so many of those.
constexpr size_t kNarrowCircularTerms = 5;
// atan(r) = r + r^3 times this polynomial in r^2, for r up to tan(pi / 8).
constexpr auto kAtanTail = [] {
  std::array<double, 20> coefficients{};
  for (int i = 0; i < 20; ++i) coefficients[i] = (i % 2 == 0 ? -1.0 : 1.0) / (2 * i + 3);
  return coefficients;
}();
constexpr size_t kNarrowAtanTerms = 8;
// 2 atanh(s) = 2 s + s^3 times this polynomial in s^2.
constexpr std::array kAtanhTail = {2.0 / 3,  2.0 / 5,  2.0 / 7,  2.0 / 9,  2.0 / 11,
                                   2.0 / 13, 2.0 / 15, 2.0 / 17, 2.0 / 19, 2.0 / 21};

// ln 2 in two parts. The first is short, so its product with an exponent is exact.
constexpr double kLn2High = 355.0 / 512;
constexpr auto kLn2Low = static_cast<double>(std::numbers::ln2_v<long double> - kLn2High);
// Each part is what those before it leave.
constexpr std::array kHalfPi = {0x1.921fb54442d18p0, 0x1.1a62633145c07p-54,
                                -0x1.f1976b7ed8fbcp-110};

struct FloatFormat {
  explicit FloatFormat(Vector x)
      : mantissa_bits(x.is_wide() ? 52 : 23), bias(x.is_wide() ? 1023 : 127) {}

  // Adding this rounds to an integer, and leaves it with the bias in the low bits of the sum.
  double shifter() const { return std::ldexp(1.5, mantissa_bits) + bias; }
  // The largest whole number whose exponential is finite, and one whose exponential is 0.
  double max_log() const { return std::floor((bias + 1) * std::numbers::ln2); }
  double log_of_zero() const { return -std::ceil((bias + mantissa_bits) * std::numbers::ln2); }
  // What is lost in rounding when it is added to 1, and the logarithm of that.
  double negligible() const { return std::ldexp(1.0, -mantissa_bits - 2); }
  double log_of_negligible() const { return std::floor(std::log(negligible())); }

  int mantissa_bits;
  int bias;
};

// For an exponent that a normal float can have, or one less, which gives 0. It carries the bias.
Vector PowerOfTwo(Vector biased) {
  return (biased << FloatFormat(biased).mantissa_bits).FloatFromBits();
}

// e^x = 2^n * e^r, for an integer n and a small r.
struct ExpParts {
  explicit ExpParts(Vector x) : biased(x), r(x) {
    const Vector shifter = x.Splat(FloatFormat(x).shifter());
    const Vector shifted = MulAdd(x, std::numbers::log2e, shifter);
    const Vector n = shifted - shifter;
    biased = shifted.Bits();
    r = MulAdd(n, -kLn2Low, MulAdd(n, -kLn2High, x));
  }

  Vector Tail() const {
    return r.is_wide() ? r.Polynomial(kWideExpm1Tail) : r.Polynomial(kExpm1Tail);
  }
  Vector ExpOfR() const {
    const Vector one = r.Splat(1);
    return MulAdd(MulAdd(Tail(), r, one), r, one);
  }
  Vector Expm1OfR() const { return MulAdd(r * r, Tail(), r); }

  // n plus the bias, under high bits that PowerOfTwo shifts out.
  Vector biased;
  Vector r;
};

// For x up to max_log, where 2^n is still finite.
Vector ExpWithoutOverflow(Vector x) {
  const ExpParts parts(x.AtLeast(-FloatFormat(x).max_log()));
  return parts.ExpOfR() * PowerOfTwo(parts.biased);
}

// log(1 + f) - f + addend, for 1 + f between sqrt(1/2) and sqrt(2).
Vector Log1pTail(Vector f, Vector addend) {
  if (!f.is_wide()) return MulAdd(f * f, f.Polynomial(kLog1pTail), addend);
  const Vector s = f / (f + 2);
  const Vector square = s * s;
  return MulAdd(s, MulAdd(square, square.Polynomial(kAtanhTail), -f), addend);
}

// sin(x + quarter_turns * pi / 2). The angle is reduced in float64.
Vector ShiftedSin(Vector x, int quarter_turns) {
  Vector rest = x.ToFloat64();
  const Vector shifter = rest.Splat(0x1.8p52);
  const Vector shifted = MulAdd(rest, 2 * std::numbers::inv_pi, shifter);
  const Vector n = shifted - shifter;
  for (const double part : std::span(kHalfPi).first(x.is_wide() ? 3 : 2))
    rest = ExactMulAdd(n, n.Splat(-part), rest);

  const Vector r = rest.NarrowedLike(x);
  const Vector square = r * r;
  const size_t terms = x.is_wide() ? kSinTail.size() : kNarrowCircularTerms;
  const Vector sine = MulAdd(square * r, square.Polynomial(std::span(kSinTail).first(terms)), r);
  const Vector cosine =
      MulAdd(square, square.Polynomial(std::span(kCosTail).first(terms)), r.Splat(1));
  const Vector quadrant = shifted.Bits().NarrowedLike(x) + quarter_turns;
  const Vector unsigned_result = Select(quadrant.HasBit(0), cosine, sine);
  return Select(quadrant.HasBit(1), -unsigned_result, unsigned_result);
}

}  // namespace

Vector Exp(Vector x) {
  const FloatFormat format(x);
  const ExpParts parts(x.AtLeast(format.log_of_zero()).AtMost(format.max_log() + 1));
  // In two steps, since 2^n may overflow though some of its multiples don't.
  const Vector sum = parts.biased + format.bias;
  const Vector half = sum >> 1;
  return parts.ExpOfR() * PowerOfTwo(half) * PowerOfTwo(sum - half);
}

Vector Expm1(Vector x) {
  const FloatFormat format(x);
  const ExpParts parts(x.AtLeast(format.log_of_negligible()).AtMost(format.max_log() + 1));
  const Vector half_scale = PowerOfTwo(parts.biased - 1);
  return Select(x.Abs() < format.negligible(), x,
                MulAdd(parts.Expm1OfR(), half_scale, half_scale - 0.5) * 2);
}

Vector Log(Vector x) {
  // x = 2^exponent * (1 + f)
  const FloatFormat format(x);
  const Vector exponent =
      (x.Bits() - x.Splat(std::numbers::sqrt2 / 2).Bits()) >> format.mantissa_bits;
  const Vector f = (x.Bits() - (exponent << format.mantissa_bits)).FloatFromBits() - 1;
  // AVX2 has no conversion from int64.
  const Vector shifter = x.Splat(format.shifter());
  const Vector n = (shifter.Bits() + exponent).FloatFromBits() - shifter;
  const Vector log = MulAdd(n, kLn2High, Log1pTail(f, n * kLn2Low) + f);
  const Vector of_nonpositive = Select(x == 0, x.Splat(-INFINITY), x.Splat(NAN));
  return Select(x > 0, Select(x < INFINITY, log, x), of_nonpositive);
}

Vector Log1p(Vector x) {
  // The quotient makes up for what the sum lost to rounding.
  const Vector sum = x + 1;
  return Select(sum == 1, x, Select(x == INFINITY, x, Log(sum) * (x / (sum - 1))));
}

Vector Tanh(Vector x) {
  const ExpParts parts(x.Abs().AtMost(1 - FloatFormat(x).log_of_negligible() / 2) * 2);
  const Vector scale = PowerOfTwo(parts.biased);
  const Vector expm1 = MulAdd(parts.Expm1OfR(), scale, scale - 1);
  return (expm1 / (expm1 + 2)).WithSignOf(x);
}

// Below the limit the result is a denormal either way.
Vector Logistic(Vector x) {
  const double limit = FloatFormat(x).max_log();
  const ExpParts parts(-x.AtLeast(-limit).AtMost(limit));
  return 1 / MulAdd(parts.ExpOfR(), PowerOfTwo(parts.biased), x.Splat(1));
}

// The angle is measured from the nearest multiple of pi / 4.
Vector Atan(Vector x) {
  using std::numbers::pi, std::numbers::sqrt2;
  const Vector t = x.Abs();
  const auto by_octant = [&](Vector flat, Vector diagonal, Vector steep) {
    return Select(t > sqrt2 + 1, steep, Select(t > sqrt2 - 1, diagonal, flat));
  };
  const Vector r = by_octant(t, t - 1, t.Splat(-1)) / by_octant(t.Splat(1), t + 1, t);
  const Vector square = r * r;
  const size_t terms = x.is_wide() ? kAtanTail.size() : kNarrowAtanTerms;
  const Vector rest = MulAdd(square * r, square.Polynomial(std::span(kAtanTail).first(terms)), r);
  return (by_octant(t.Splat(0), t.Splat(pi / 4), t.Splat(pi / 2)) + rest).WithSignOf(x);
}

// The quotient may round up to the next whole number, which leaves a negative rest.
Vector Remainder(Vector x, Vector y) {
  const Vector dividend = x.Abs();
  const Vector divisor = y.Abs();
  const Vector quotient = (dividend / divisor).Floor();
  const Vector rest = ExactMulAdd(-quotient, divisor, dividend);
  return Select(quotient == 0, x, Select(rest < 0, rest + divisor, rest).WithSignOf(x));
}

Vector Sin(Vector x) { return Select(x.Abs() < FloatFormat(x).negligible(), x, ShiftedSin(x, 0)); }

Vector Cos(Vector x) { return ShiftedSin(x, 1); }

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
  const FloatFormat format(x);
  const Vector exponent = x.Abs().Polynomial(kCoarseLog2Erfc).AtLeast(-format.bias);
  const Vector shifted = exponent + format.shifter();
  const Vector fraction = exponent - (shifted - format.shifter());
  const Vector tail = fraction.Polynomial(kCoarseExp2) * PowerOfTwo(shifted.Bits());
  return Select(x < 0, 2 - tail, tail);
}

}  // namespace planish::jit
