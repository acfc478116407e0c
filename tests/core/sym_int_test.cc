#include "core/sym_int.h"

#include <random>

#include "tests/support/status_matchers.h"

namespace planish {
namespace {

const SymInt kBatch = SymInt::Symbol(0);
const SymInt kLength = SymInt::Symbol(1);

TEST(SymIntTest, EqualPolynomialsAreEqual) {
  EXPECT_EQ((kBatch + 1) * (kLength - 2), kLength * kBatch - 2 * kBatch + kLength - 2);
  EXPECT_EQ((kBatch + 3) - kBatch, 3);
  EXPECT_NE(kBatch, kBatch.typical());
  EXPECT_EQ(((kBatch + 1) * (kLength - 2)).ToString(), "1*s0*s1 - 2*s0 + 1*s1 - 2");
}

TEST(SymIntTest, ArithmeticSaturates) {
  EXPECT_EQ(SymInt(INT64_MAX / 2) * 3, INT64_MAX);
  EXPECT_EQ((kBatch * kBatch * kLength).At({int64_t{1} << 40, 5}), INT64_MAX);
}

TEST(SymIntTest, ASymbolIsAtLeastOne) {
  EXPECT_TRUE(AtMost(1, kBatch));
  EXPECT_FALSE(AtMost(2, kBatch));
  EXPECT_TRUE(AtMost(kBatch + kLength - 1, kBatch * kLength));
  EXPECT_FALSE(AtMost(kBatch, kLength));
  EXPECT_FALSE(AtMost(kLength, kBatch));
}

TEST(SymIntTest, RandomPolynomialsAgreeWithTheirValues) {
  std::mt19937 random(1);
  const auto small = [&] { return static_cast<int64_t>(random() % 9) - 3; };
  const auto draw = [&] { return small() * kBatch * kLength + small() * kLength + small(); };
  for (int i = 0; i < 2000; ++i) {
    const SymInt a = draw();
    const SymInt b = draw();
    const Dims at = {small() + 4, small() + 4};
    ASSERT_EQ((a * b - a).At(at), a.At(at) * b.At(at) - a.At(at));
    if (AtMost(a, b)) ASSERT_LE(a.At(at), b.At(at));
    const auto [quotient, remainder] = DivMod(a, b);
    ASSERT_EQ(quotient * b + remainder, a);
    if (b != 0) ASSERT_EQ(ExactQuotient(a * b, b), a);
  }
}

}  // namespace
}  // namespace planish
