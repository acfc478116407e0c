// Inputs that are too large for a golden case, or on which TensorFlow's behaviour is undefined.

#include <algorithm>
#include <limits>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "tests/ops/run_op.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

// A copy of the text for each piece would take a terabyte.
TEST(Extremes, SubstrTakesManyPiecesOfOneLongText) {
  constexpr int kPieces = 100'000;
  const Tensor text = Tensor::Scalar("abc" + std::string(8'000'000, 'x'));
  const Tensor twos = Tensor::Vector<int32_t>(std::vector<int32_t>(kPieces, 2));
  ASSERT_OK_AND_ASSIGN(const auto pieces, RunOp("Substr", {}, {text, twos, twos}));
  EXPECT_EQ(pieces[0], Tensor::Vector<std::string>(std::vector<std::string>(kPieces, "cx")));
}

template <typename T>
void CheckTopK(int length, int k, int64_t distinct) {
  std::mt19937 random(length);
  std::vector<T> values(length);
  for (T& value : values)
    value = static_cast<T>(std::uniform_int_distribution(-distinct, distinct)(random));
  std::vector<int32_t> order(length);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](int a, int b) { return values[a] > values[b]; });
  order.resize(k);
  ASSERT_OK_AND_ASSIGN(const auto top,
                       RunOp("TopKV2", {}, {Tensor::Vector<T>(values), Tensor::Scalar(k)}));
  EXPECT_EQ(top[1], Tensor::Vector<int32_t>(order)) << k << " of " << length;
}

TEST(Extremes, TopKOfLongRowsIsAStableSort) {
  for (const int length : {159, 160, 161, 1000, 20'011}) {
    for (const int k : {1, 7, length / 3, length}) {
      for (const int64_t distinct : {int64_t{5}, int64_t{INT32_MAX}, INT64_MAX}) {
        CheckTopK<float>(length, k, distinct);
        CheckTopK<double>(length, k, distinct);
        CheckTopK<int64_t>(length, k, distinct);
        CheckTopK<uint8_t>(length, k, distinct);
      }
    }
  }
}

// Every float that large is even, so the series has a term of 1 / 0.
TEST(Extremes, ZetaOfAHugePowerHasPoles) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  ASSERT_OK_AND_ASSIGN(const auto zeta, RunOp("Zeta", {},
                                              {Tensor::Vector<float>({1e30F, kInfinity}),
                                               Tensor::Vector<float>({-3, 0})}));
  EXPECT_EQ(zeta[0], Tensor::Vector<float>({kInfinity, kInfinity}));
}

TEST(Extremes, AnEmptyTensorWhoseStridesWouldOverflowIsRefused) {
  const auto reshape = [](int64_t size) {
    return RunOp("Reshape", {},
                 {Tensor::Vector<float>({}), Tensor::Vector<int64_t>({0, 3, size, 3})});
  };
  EXPECT_TRUE(reshape(int64_t{1} << 40).ok());
  EXPECT_TRUE(absl::IsInvalidArgument(reshape(int64_t{1} << 61).status()));
  EXPECT_FALSE(Tensor::Allocate(DType::kString, Shape({0, 3, INT64_MAX, 3})).ok());
}

}  // namespace
}  // namespace planish
