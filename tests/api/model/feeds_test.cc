// Converting feeds, at the edges of each dtype.

#include "api/model/feeds.h"

#include <cmath>
#include <complex>
#include <limits>
#include <vector>

#include "gmock/gmock.h"
#include "runtime/compare/numbers.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

template <typename From>
absl::StatusOr<Number> Converted(const From& value, DType dtype) {
  const absl::StatusOr<Tensor> tensor = ConvertFeed(Tensor::Scalar(value), dtype);
  if (!tensor.ok()) return tensor.status();
  return NumberAt(*tensor, 0);
}

template <typename From>
long double RealOf(From value, DType dtype) {
  return Converted(value, dtype).value().real();
}

TEST(ConvertFeed, EveryPairOfNumericDTypesKeepsZeroAndOne) {
  const Tensor flags = Tensor::Vector<bool>({true, false, true});
  std::vector<Tensor> tensors;
  for (int number = 1; number <= static_cast<int>(DType::kUInt64); ++number) {
    const auto dtype = static_cast<DType>(number);
    if (IsPlainData(dtype)) tensors.push_back(ConvertFeed(flags, dtype).value());
  }
  ASSERT_EQ(tensors.size(), 20);
  for (const Tensor& from : tensors) {
    for (const Tensor& to : tensors) {
      SCOPED_TRACE(DTypeName(from.dtype()) + " to " + DTypeName(to.dtype()));
      const absl::StatusOr<Tensor> converted = ConvertFeed(from, to.dtype());
      ASSERT_EQ(converted.ok(), IsComplex(to.dtype()) || !IsComplex(from.dtype()));
      for (int i = 0; converted.ok() && i < 3; ++i)
        EXPECT_EQ(NumberAt(*converted, i), Number(i != 1));
    }
  }
}

TEST(ConvertFeed, AFloatLosesItsFractionButNeverWraps) {
  EXPECT_EQ(RealOf(127.9, DType::kInt8), 127);
  EXPECT_EQ(RealOf(-128.9F, DType::kInt8), -128);
  EXPECT_EQ(RealOf(-0.9, DType::kUInt64), 0);
  EXPECT_EQ(RealOf(-0x1p63, DType::kInt64), -0x1p63L);
  EXPECT_EQ(RealOf(0x1p64 - 2048, DType::kUInt64), 0x1p64L - 2048);
  EXPECT_ERROR(Converted(128.0, DType::kInt8), "can't hold 128");
  EXPECT_ERROR(Converted(-129.0, DType::kInt8), "can't hold -129");
  EXPECT_ERROR(Converted(-1.0, DType::kUInt32), "can't hold -1");
  EXPECT_ERROR(Converted(0x1p31F, DType::kInt32), "can't hold 2147483648");
  EXPECT_ERROR(Converted(0x1p63, DType::kInt64), "can't hold 9223372036854775808");
  EXPECT_ERROR(Converted(0x1p64F, DType::kUInt64), "can't hold 18446744073709551616");
  EXPECT_ERROR(Converted(NAN, DType::kInt32), "can't hold nan");
  EXPECT_ERROR(Converted(INFINITY, DType::kInt64), "can't hold inf");
  EXPECT_ERROR(Converted(0.5, DType::kBool), "can't hold 0.5");
}

TEST(ConvertFeed, AnIntegerNeverWraps) {
  EXPECT_EQ(RealOf(uint64_t{INT64_MAX}, DType::kInt64), INT64_MAX);
  EXPECT_ERROR(Converted(uint64_t{1} << 63, DType::kInt64), "can't hold 9223372036854775808");
  EXPECT_ERROR(Converted(int8_t{-1}, DType::kUInt64), "can't hold -1");
  EXPECT_ERROR(Converted(256, DType::kQUInt8), "can't hold 256");
  EXPECT_ERROR(Converted(2, DType::kBool), "can't hold 2");
  EXPECT_ERROR(ConvertFeed(Tensor::Vector<int64_t>({1, 300, 400}), DType::kUInt8),
               "can't hold 300");
}

TEST(ConvertFeed, FloatsRoundToNearest) {
  // Each lies just above a tie, which rounding through a float would lose.
  EXPECT_EQ(RealOf(1 + 0x1p-11 + 0x1p-40, DType::kFloat16), 1 + 0x1p-10);
  EXPECT_EQ(RealOf((int64_t{1} << 60) + (int64_t{1} << 36) + 1, DType::kFloat32), 0x1p60 + 0x1p37);
  // Ties go to the even neighbour.
  EXPECT_EQ(RealOf(1 + 0x1p-8F, DType::kBFloat16), 1);
  EXPECT_EQ(RealOf(1 + 0x3p-8F, DType::kBFloat16), 1 + 0x1p-6);
  EXPECT_EQ(RealOf(1e300, DType::kFloat32), INFINITY);
  EXPECT_EQ(Converted(std::complex(1.5, -2.0), DType::kComplex64).value(), Number(1.5, -2));
}

TEST(ConvertFeed, OnlyAnEmptyTensorCrossesBetweenNumbersAndStrings) {
  EXPECT_ERROR(Converted(1.0, DType::kString), "it is float64, but the model takes string");
  EXPECT_ERROR(Converted(std::string("1"), DType::kInt32), "it is string");
  EXPECT_EQ(ConvertFeed(Tensor::Vector<double>({}), DType::kString).value().type(),
            (TensorType{DType::kString, {0}}));
}

TEST(ConvertFeeds, CopyNothingThatFitsAndNameWhatDoesNot) {
  const Tensor floats = Tensor::Scalar(1.5F);
  std::vector<Tensor> feeds = {floats, Tensor::Scalar(2.5)};
  ASSERT_OK(ConvertFeeds({"a", "b"}, {{DType::kFloat32}, {DType::kInt32}}, absl::MakeSpan(feeds)));
  EXPECT_EQ(feeds[0].raw(), floats.raw());
  EXPECT_EQ(feeds[1], Tensor::Scalar(2));
  EXPECT_ERROR(ConvertFeeds({"a", "b"}, {{DType::kFloat32}, {DType::kBool}}, absl::MakeSpan(feeds)),
               "feed 'b': it is int32");
}

}  // namespace
}  // namespace planish
