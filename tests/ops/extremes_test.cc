// Inputs that are too large for a golden case, or on which TensorFlow's behaviour is undefined.

#include <limits>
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
