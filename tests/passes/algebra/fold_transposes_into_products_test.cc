#include "passes/algebra/fold_transposes_into_products.h"

#include "tests/passes/expressions.h"

namespace planish {
namespace {

class FoldTransposesIntoProductsTest : public ExpressionTest {
 protected:
  FoldTransposesIntoProductsTest() : ExpressionTest(FoldTransposesIntoProducts) {}
};

TEST_F(FoldTransposesIntoProductsTest, FlipsTheFlagOfATransposedOperand) {
  Given("%a: float32[2,2], %q: float32[?,2,3], %k: float32[?,2,3]");
  Becomes("MatMul(Transpose(%a, [1, 0]), Transpose(%a, [1, 0])) {transpose_b = true}",
          "MatMul(%a, %a) {transpose_a = true}");
  Becomes("BatchMatMulV2(%q, Transpose(%k, [0, 2, 1]))", "BatchMatMulV2(%q, %k) {adj_y = true}");
}

TEST_F(FoldTransposesIntoProductsTest, KeepsWhatNoFlagExpresses) {
  Given("%q: float32[2,2,2], %z: complex64[2,2,2]");
  Stays("BatchMatMulV2(%q, Transpose(%q, [1, 0, 2]))");
  Stays("BatchMatMulV2(%z, Transpose(%z, [0, 2, 1]))", "conjugate");
}

}  // namespace
}  // namespace planish
