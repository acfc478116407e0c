#include "ops/support/piecewise_polynomial.h"

#include <bit>
#include <cmath>
#include <cstdint>
#include <vector>

#include "gtest/gtest.h"

namespace planish {
namespace {

// A sweep of all bit patterns, with the small whole numbers and halves, where poles lie.
std::vector<float> Inputs() {
  std::vector<float> inputs = {INFINITY, -INFINITY, -0.0F};
  for (uint64_t bits = 0; bits <= UINT32_MAX; bits += 4099)
    inputs.push_back(std::bit_cast<float>(static_cast<uint32_t>(bits)));
  for (int i = -2000; i < 2000; ++i) inputs.push_back(static_cast<float>(i) / 2);
  return inputs;
}

template <typename Function>
void CheckWithinAnUlp(Function exact) {
  static PiecewisePolynomial pieces([](double x) { return Function{}(x); },
                                    [](float x) { return static_cast<float>(Function{}(x)); });
  const std::vector<float> x = Inputs();
  std::vector<float> y(x.size());
  pieces.Map(x.data(), y.data(), std::ssize(x));
  for (size_t i = 0; i < x.size(); ++i) {
    const auto rounded = static_cast<float>(exact(x[i]));
    if (std::isnan(rounded)) {
      ASSERT_TRUE(std::isnan(y[i])) << x[i];
    } else {
      ASSERT_EQ(std::nextafter(rounded, y[i]), y[i]) << x[i];
    }
  }
}

TEST(PiecewisePolynomial, FollowsPoles) {
  CheckWithinAnUlp([](double x) { return std::lgamma(x); });
}

TEST(PiecewisePolynomial, FollowsWaves) {
  CheckWithinAnUlp([](double x) { return 2 + std::sin(x); });
}

TEST(PiecewisePolynomial, FollowsOverflowAndUnderflow) {
  CheckWithinAnUlp([](double x) { return std::exp(x); });
}

TEST(PiecewisePolynomial, KeepsToTheDomain) {
  CheckWithinAnUlp([](double x) { return std::acos(x); });
}

}  // namespace
}  // namespace planish
