// Compiled math functions against libm in long double, on every target that the host can run.

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <random>

#include "ops/math/trigonometric_lowering.h"
#include "primitives/builder.h"
#include "primitives/opcode_rules.h"
#include "tests/jit/harness.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

using enum prim::Opcode;

using Exact = long double (*)(long double);

struct MathCase {
  MathCase(prim::Opcode opcode, Exact exact, double max_ulps)
      : name(OpcodeName(opcode)),
        lower([opcode](prim::Builder& b, const prim::Array& x) { return b.Unary(opcode, x); }),
        exact(exact),
        max_ulps(max_ulps),
        has_float64(Supports(opcode, DType::kFloat64)) {}
  MathCase(const char* name, decltype(trigonometry::Tan)* lower, Exact exact, double max_ulps)
      : name(name), lower(lower), exact(exact), max_ulps(max_ulps) {}

  std::string name;
  std::function<prim::Array(prim::Builder&, const prim::Array&)> lower;
  Exact exact;
  double max_ulps;
  bool has_float64 = true;
};

// Floats of every sign and magnitude, a dense sweep of the busy range, the neighbours of multiples
// of pi / 2, and the special values.
template <typename T>
std::vector<T> MathInputs() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> inputs = {0, 1, Limits::infinity(), Limits::quiet_NaN(), Limits::max()};
  for (const T edge : {std::log(Limits::max()), -std::log(Limits::min())})
    inputs.insert(inputs.end(), {edge - T(0.005), edge + T(0.005)});
  std::mt19937 random(1);
  for (int exponent = Limits::min_exponent + 1; exponent < Limits::max_exponent; ++exponent) {
    for (int i = 0; i < 200000 / Limits::max_exponent; ++i)
      inputs.push_back(std::ldexp(std::uniform_real_distribution<T>(1, 2)(random), exponent));
  }
  for (int step = 1; step < 100000; ++step) {
    inputs.push_back(static_cast<T>(step * 1.1e-4));
    if (step % 10 == 1) inputs.push_back(static_cast<T>(std::acos(0.0L) * step * step));
  }
  for (size_t i = inputs.size(); i-- > 0;) inputs.push_back(-inputs[i]);
  return inputs;
}

template <typename T>
double UlpsApart(T actual, long double exact) {
  using Limits = std::numeric_limits<T>;
  const auto rounded = static_cast<T>(exact);
  if (std::isnan(rounded)) return std::isnan(actual) ? 0 : INFINITY;
  if (std::isnan(actual) || std::signbit(actual) != std::signbit(rounded)) return INFINITY;
  if (std::isinf(rounded)) return actual == rounded ? 0 : INFINITY;
  // Denormals are flushed.
  if (std::abs(exact) < Limits::min()) return std::abs(actual) <= Limits::min() ? 0 : INFINITY;
  return static_cast<double>(
      std::ldexp(std::abs(actual - exact), Limits::digits - 1 - std::ilogb(rounded)));
}

template <typename T>
void CheckErrorBound(const MathCase& function) {
  std::vector<T> inputs = MathInputs<T>();
  if (function.name == "sin" || function.name == "cos" || function.name == "tan")
    std::erase_if(inputs, [](T x) { return std::isfinite(x) && std::abs(x) > prim::kMaxAngle; });
  std::vector<long double> exact(inputs.size());
  std::ranges::transform(inputs, exact.begin(), function.exact);
  const Tensor x = Tensor::Vector<T>(inputs);
  prim::Builder b;
  const prim::Array y = function.lower(b, b.Parameter(x.dtype(), x.shape().dims()));
  const prim::Program program = std::move(b).Finish({y});
  for (const jit::Target& target : RunnableTargets()) {
    ASSERT_OK_AND_ASSIGN(const std::vector<Tensor> results,
                         CompileAndRun(program, {x}, {x.type()}, target));
    const T* actual = results[0].data<T>();
    double worst = 0;
    T worst_input = 0;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const double ulps = UlpsApart(actual[i], exact[i]);
      if (ulps > worst) std::tie(worst, worst_input) = std::pair(ulps, inputs[i]);
    }
    EXPECT_LE(worst, function.max_ulps)
        << DTypeName(x.dtype()) << " at " << worst_input << " on " << target.cpu;
  }
}

class VectorMathTest : public testing::TestWithParam<MathCase> {};

TEST_P(VectorMathTest, StaysWithinItsErrorBound) {
  CheckErrorBound<float>(GetParam());
  if (GetParam().has_float64) CheckErrorBound<double>(GetParam());
}

INSTANTIATE_TEST_SUITE_P(
    Functions, VectorMathTest,
    testing::Values(MathCase{kExp, std::exp, 2}, MathCase{kExpm1, std::expm1, 3},
                    MathCase{kLog, std::log, 2}, MathCase{kLog1p, std::log1p, 3},
                    MathCase{kTanh, std::tanh, 3},
                    MathCase{kLogistic, [](long double x) { return 1 / (1 + std::exp(-x)); }, 3},
                    MathCase{kAtan, std::atan, 3}, MathCase{kSin, std::sin, 2},
                    MathCase{kCos, std::cos, 2}, MathCase{kErf, std::erf, 3},
                    MathCase{kErfc, std::erfc, 8}, MathCase{"tan", trigonometry::Tan, std::tan, 5},
                    MathCase{"asin", trigonometry::Asin, std::asin, 5},
                    MathCase{"acos", trigonometry::Acos, std::acos, 5},
                    MathCase{"sinh", trigonometry::Sinh, std::sinh, 5},
                    MathCase{"cosh", trigonometry::Cosh, std::cosh, 5},
                    MathCase{"asinh", trigonometry::Asinh, std::asinh, 5},
                    MathCase{"acosh", trigonometry::Acosh, std::acosh, 5},
                    MathCase{"atanh", trigonometry::Atanh, std::atanh, 5}),
    [](const auto& info) { return info.param.name; });

template <typename T>
void CheckRemainders() {
  std::mt19937 random(1);
  std::uniform_real_distribution<T> mantissa(-2, 2);
  std::vector<T> dividends;
  std::vector<T> divisors;
  for (int i = 0; i < 30000; ++i) {
    const T divisor = std::ldexp(mantissa(random), i % 41 - 20);
    const T quotient = std::ldexp(mantissa(random), i % (std::numeric_limits<T>::digits - 3));
    // Beside a multiple, the quotient rounds to the wrong whole number.
    const T multiple = divisor * std::round(quotient);
    dividends.insert(dividends.end(), {divisor * quotient, multiple,
                                       multiple * (1 - std::numeric_limits<T>::epsilon())});
    divisors.resize(dividends.size(), divisor);
  }
  const Tensor x = Tensor::Vector<T>(dividends);
  prim::Builder b;
  const prim::Array first = b.Parameter(x.dtype(), x.shape().dims());
  const prim::Array rest = b.Remainder(first, b.Parameter(x.dtype(), x.shape().dims()));
  const prim::Program program = std::move(b).Finish({rest});
  for (const jit::Target& target : RunnableTargets()) {
    ASSERT_OK_AND_ASSIGN(
        const std::vector<Tensor> results,
        CompileAndRun(program, {x, Tensor::Vector<T>(divisors)}, {x.type()}, target));
    for (size_t i = 0; i < dividends.size(); ++i)
      ASSERT_EQ(results[0].data<T>()[i], std::fmod(dividends[i], divisors[i])) << target.cpu;
  }
}

TEST(RemainderTest, IsExact) {
  CheckRemainders<float>();
  CheckRemainders<double>();
}

TEST(CoarseErfcTest, StaysWithinItsErrorBound) {
  const Tensor x = Tensor::Vector<float>(MathInputs<float>());
  prim::Builder b;
  const prim::Array y = b.Unary(kCoarseErfc, b.Parameter(x.dtype(), x.shape().dims()));
  const prim::Program program = std::move(b).Finish({y});
  for (const jit::Target& target : RunnableTargets()) {
    ASSERT_OK_AND_ASSIGN(const std::vector<Tensor> results,
                         CompileAndRun(program, {x}, {x.type()}, target));
    for (int64_t i = 0; i < x.size(); ++i) {
      const double input = x.data<float>()[i];
      const double actual = results[0].data<float>()[i];
      if (std::isnan(input)) {
        ASSERT_TRUE(std::isnan(actual));
      } else if (input > 9) {
        ASSERT_TRUE(actual >= 0 && actual < 1e-35) << input;
      } else {
        const double bound = 3e-4 * (1 + std::pow(std::max(input, 0.0), 4));
        ASSERT_NEAR(std::log(actual), std::log(std::erfc(input)), bound) << input;
      }
    }
  }
}

}  // namespace
}  // namespace planish
