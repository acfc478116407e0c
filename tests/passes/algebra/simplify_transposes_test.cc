#include "passes/algebra/simplify_transposes.h"

#include "tests/passes/expressions.h"

namespace planish {
namespace {

class SimplifyTransposesTest : public ExpressionTest {
 protected:
  SimplifyTransposesTest() : ExpressionTest(SimplifyTransposes) {}
};

TEST_F(SimplifyTransposesTest, ComposesPermutations) {
  Given("%x: float32[2,3,4]");
  Becomes("Transpose(Transpose(%x, [1, 2, 0]), [2, 0, 1])", "%x");
  Becomes("Transpose(Transpose(%x, [1, 2, 0]), [1, 0, 2])", "Transpose(%x, [2, 1, 0])");
  Stays("Transpose(Transpose(%x, [1, 2, 0]), [1, 0, 2]), Transpose(%x, [1, 2, 0])");
}

TEST_F(SimplifyTransposesTest, CancelsAcrossElementwiseOps) {
  Given("%x: float32[4,3,2], %y: float32[4,2,3]");
  Becomes("Transpose(Relu(Mul(Transpose(%x, [0, 2, 1]), float32[2,1]{5, 7})), [0, 2, 1])",
          "Relu(Mul(%x, float32[1,1,2]{5, 7}))");
  Stays("Transpose(Mul(Transpose(%x, [0, 2, 1]), %y), [0, 2, 1])");
  Stays("Transpose(Softmax(Transpose(%x, [0, 2, 1])), [0, 2, 1])");
}

TEST_F(SimplifyTransposesTest, AnOpThatMayFailKeepsItsOrigin) {
  ASSERT_OK(Run(R"(graph(%x: int32[2,3]) {
    %swap = Const() {value = int32[2]{1, 0}}
    %t = Transpose(%x, %swap)
    %quotient = FloorDiv(%t, %t)
    %y = Transpose(%quotient, %swap)
    return %y
  })"));
  ASSERT_EQ(Ops(), "FloorDiv");
  EXPECT_EQ(module().main.Operations()[0]->Describe(), "node 'quotient' (FloorDiv)");
}

TEST_F(SimplifyTransposesTest, StopsAtOpsThatDoNotBroadcast) {
  Given("%x: float32[3,2]");
  Stays("Transpose(ReluGrad(Transpose(%x, [1, 0]), Transpose(%x, [1, 0])), [1, 0])");
  Stays(
      R"(Transpose(Equal(Transpose(%x, [1, 0]), 0.0) {incompatible_shape_error = false}, [1, 0]))");
}

TEST_F(SimplifyTransposesTest, MovingAxesOfOneElementIsAReshape) {
  Given("%x: float32[?,1,1,8]");
  Becomes("Transpose(%x, [0, 3, 1, 2])", "Reshape(%x, [-1, 8, 1, 1])");
  Stays("Transpose(%x, [3, 1, 2, 0])");
}

}  // namespace
}  // namespace planish
