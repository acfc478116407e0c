#include "passes/constants/use_integer_products.h"

#include "absl/strings/substitute.h"
#include "passes/constants/grid.h"
#include "tests/passes/expressions.h"

namespace planish {
namespace {

constexpr char kInput[] = "FakeQuantWithMinMaxArgs(%x) {min = -1.0, max = 30.875}";

TEST(FindGrid, FindsTheCoarsestGridThatHoldsZero) {
  const std::optional<Grid> grid = FindGrid({0.6F, -0.9F, 0, 1.5F});
  ASSERT_TRUE(grid);
  EXPECT_DOUBLE_EQ(grid->step, 0.3);
  EXPECT_EQ(std::pair(grid->lowest, grid->highest), std::pair(-3, 5));
  EXPECT_TRUE(FindGrid({-127, 1, 128}));
  EXPECT_FALSE(FindGrid({-128, 1, 128}));
  EXPECT_FALSE(FindGrid({1, 256}));
  // A weight must not vanish.
  EXPECT_FALSE(FindGrid({1, 1e-20F}));
  EXPECT_FALSE(FindGrid({1, std::numeric_limits<float>::infinity()}));
}

class UseIntegerProductsTest : public ExpressionTest {
 protected:
  UseIntegerProductsTest() : ExpressionTest(UseIntegerProducts) {
    Given("%x: float32[?,32], %long: float32[1,40000], %w: float32[32,8], %bound: float32[]");
  }
};

TEST_F(UseIntegerProductsTest, GivesTheProductTheCodesAndTheInputsGrid) {
  for (const char* moved : {"$0", "Relu($0)", "Pad($0, int32[2,2]{1, 0, 0, 0})"}) {
    const std::string input = absl::Substitute(moved, kInput);
    Becomes(absl::Substitute("MatMul($0, Neg(float32[32,8]{0.25}))", input),
            absl::Substitute(R"(_IntegerMatMul($0, int8[32,8]{-1}, int32[8]{0}, float32[8]{0.25})
                                    {step = 0.125, zero_point = 8})",
                             input));
  }
}

TEST_F(UseIntegerProductsTest, NeedsAnInputOfAtMost256ConstantLevels) {
  for (const char* input : {
           "%x",
           "FakeQuantWithMinMaxArgs(%x) {num_bits = 9}",
           "FakeQuantWithMinMaxVars(%x, 0.0, %bound)",
           "FakeQuantWithMinMaxVars(%x, 0.0, Max(%x, [0, 1]))",
           "QuantizeAndDequantizeV2(%x, -1.0, 1.0)",
           "Relu6(FakeQuantWithMinMaxArgs(%x) {min = 0.0, max = 7.0})",
           "PadV2(FakeQuantWithMinMaxArgs(%x), int32[2,2]{1, 0, 0, 0}, 0.01)",
           // Zero is none of its levels.
           "Dequantize(QuantizeV2(%x, -1.0, 1.0) {T = quint8}, -1.0, 1.0)",
       }) {
    Stays(absl::Substitute("MatMul($0, float32[32,8]{0.25})", input));
  }
}

TEST_F(UseIntegerProductsTest, SaysWhyOtherWeightsStay) {
  const auto times = [](absl::string_view weights) {
    return absl::Substitute("MatMul($0, $1)", kInput, weights);
  };
  Stays(times("%w"), "not constant");
  Stays(times("float32[32,8]{1}"), "whole numbers");
  Stays(times("float32[32,7]{0.25}"), "too small");
  Stays(times("Sqrt(Cumsum(float32[32,8]{1}, 0))"), "not quantized");
  Stays("MatMul(FakeQuantWithMinMaxArgs(%long), float32[40000,8]{0.25})", "int32");
}

}  // namespace
}  // namespace planish
