#include "offline/output_error.h"

#include <cmath>
#include <limits>

#include "tests/support/status_matchers.h"

namespace planish {
namespace {

using Floats = std::vector<float>;

constexpr float kInf = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

OutputError ErrorOf(const Floats& expected, const Floats& actual, int64_t samples = 1) {
  return MeasureError({{Tensor::Vector<float>(expected)}}, {{Tensor::Vector<float>(actual)}},
                      samples);
}

TEST(OutputErrorTest, IsTheRelativeNormOfTheWorstFloatOutput) {
  const auto outputs = [](float small, double large, int32_t label) {
    return std::vector{Tensor::Vector<float>({3, small}), Tensor::Scalar(large),
                       Tensor::Scalar(label)};
  };
  const OutputError error = MeasureError({outputs(4, 1000, 1)}, {outputs(5, 1010, 7)}, 1);
  EXPECT_DOUBLE_EQ(error.overall, 0.2);
  EXPECT_DOUBLE_EQ(error.ceiling, 1.5 * 0.2);
}

TEST(OutputErrorTest, TheCeilingIsThreeDeviationsAboveTheMean) {
  // The errors are 1/8, 2/8 and 3/8.
  const OutputError error = ErrorOf({8, 8, 8}, {9, 10, 11}, 3);
  EXPECT_DOUBLE_EQ(error.overall, std::sqrt(14.0 / 192));
  EXPECT_DOUBLE_EQ(error.ceiling, 0.25 + 3 * 0.125 * std::sqrt(1 + 1.0 / 3));
}

TEST(OutputErrorTest, TheCeilingCoversALoneOutlier) {
  Floats actual(100, 1);
  actual[7] = 2;
  EXPECT_DOUBLE_EQ(ErrorOf(Floats(100, 1), actual, 100).ceiling, 1.5);
}

TEST(OutputErrorTest, ASampleNearZeroIsJudgedByTheOthersSize) {
  EXPECT_LT(ErrorOf({1, 1, 1, 0}, {1, 1, 1, 0.001F}, 4).ceiling, 0.01);
  EXPECT_EQ(ErrorOf({0, 0}, {0, 0}).ceiling, 0);
  EXPECT_EQ(ErrorOf({0, 0}, {0, 0.001F}).ceiling, kInf);
}

TEST(OutputErrorTest, WhatIsNotFiniteMustMatch) {
  EXPECT_DOUBLE_EQ(ErrorOf({kNan, -kInf, 4}, {kNan, -kInf, 5}, 3).ceiling, 1.5 * 0.25);
  EXPECT_EQ(ErrorOf({kNan, 4}, {1, 4}).ceiling, kInf);
  EXPECT_EQ(ErrorOf({-kInf, 4}, {kInf, 4}).ceiling, kInf);
  EXPECT_EQ(ErrorOf({1, 4}, {kNan, 4}).ceiling, kInf);
  EXPECT_EQ(ErrorOf({1, 4}, {1}).ceiling, kInf);
}

TEST(OutputErrorTest, ThereMustBeAFiniteFloatToCompare) {
  EXPECT_OK(CheckMeasurable({{Tensor::Scalar(kNan)}, {Tensor::Scalar(1.0F)}}));
  EXPECT_ERROR(CheckMeasurable({{Tensor::Scalar(kNan)}}), "no output that is a finite number");
  EXPECT_ERROR(CheckMeasurable({{Tensor::Scalar(1)}}), "no output is a float");
}

}  // namespace
}  // namespace planish
