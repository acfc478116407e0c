#include "passes/constants/fold_input_scales.h"

#include "tests/passes/expressions.h"

namespace planish {
namespace {

class FoldInputScalesTest : public ExpressionTest {
 protected:
  FoldInputScalesTest() : ExpressionTest(FoldInputScales{}) {}
};

TEST_F(FoldInputScalesTest, ScalesTheWeightsThatMeetEachChannel) {
  Given("%x: float32[?,2], %image: float32[?,4,4,2]");
  Becomes("MatMul(RealDiv(%x, 4.0), float32[2,2]{4, 8, 12, 16})",
          "MatMul(%x, float32[2,2]{1, 2, 3, 4})");
  Becomes("MatMul(Mul(float32[2]{10, 100}, %x), float32[2,2]{1, 2, 3, 4})",
          "MatMul(%x, float32[2,2]{10, 20, 300, 400})");
  Becomes("MatMul(Mul(%x, float32[2]{10, 100}), float32[2,2]{1, 2, 3, 4}) {transpose_b = true}",
          "MatMul(%x, float32[2,2]{10, 200, 30, 400}) {transpose_b = true}");
  Becomes(R"(Conv2D(Mul(%image, float32[2]{10, 100}), float32[2,1,2,1]{1, 2, 3, 4})
                 {strides = [1, 1, 1, 1], padding = "SAME"})",
          R"(Conv2D(%image, float32[2,1,2,1]{10, 200, 30, 400})
                 {strides = [1, 1, 1, 1], padding = "SAME"})");
}

TEST_F(FoldInputScalesTest, KeepsOtherScales) {
  Given("%x: float32[2,2], %column: float32[2,1]");
  Stays("MatMul(Mul(%x, float32[2,1]{10, 100}), float32[2,2]{1})");
  Stays("MatMul(Mul(%column, float32[2]{10, 100}), float32[2,2]{1})");
  Stays("MatMul(RealDiv(4.0, %x), float32[2,2]{1})");
  Stays("MatMul(Mul(%x, 4.0), float32[2,2]{1}), Mul(%x, 4.0)");
  Stays("MatMul(Mul(%x, 1.0e-20), float32[2,2]{1})", "too far from 1");
}

}  // namespace
}  // namespace planish
