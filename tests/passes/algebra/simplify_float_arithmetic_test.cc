#include "passes/algebra/simplify_float_arithmetic.h"

#include "tests/passes/expressions.h"

namespace planish {
namespace {

class SimplifyFloatArithmeticTest : public ExpressionTest {
 protected:
  SimplifyFloatArithmeticTest() : ExpressionTest(SimplifyFloatArithmetic) {}
};

TEST_F(SimplifyFloatArithmeticTest, DropsNeutralOperandsButKeepsTheSignOfZero) {
  Given("%x: float32[?,1]");
  Becomes("RealDiv(Mul(1.0, Sub(%x, 0.0)), 1.0)", "%x");
  Becomes("AddV2(%x, -0.0)", "%x");
  Becomes("Mul(%x, Fill(Shape(%x), 1.0))", "%x");
  Becomes("Max(%x, 1)", "Squeeze(%x) {squeeze_dims = [1]}");
  Stays("AddV2(%x, 0.0)", "turns -0 into 0");
  Stays("Sum(%x, 1)", "turns -0 into 0");
}

TEST_F(SimplifyFloatArithmeticTest, NeverAssumesThatAValueIsFinite) {
  Given("%x: float32[2]");
  Stays("Mul(%x, 0.0)");
  Stays("Sub(%x, %x)");
  Stays("RealDiv(%x, %x)");
  Stays("Exp(Log(%x))");
}

TEST_F(SimplifyFloatArithmeticTest, AbsorbsNegations) {
  Given("%x: float32[2], %y: float32[2]");
  Becomes("AddV2(Neg(%x), %y)", "Sub(%y, %x)");
  Becomes("Sub(%x, Neg(%y))", "AddV2(%x, %y)");
  Becomes("RealDiv(Neg(%x), Neg(%y))", "RealDiv(%x, %y)");
  Becomes("Mul(Neg(%x), 3.0)", "Mul(%x, -3.0)");
  Stays("Sub(Neg(%x), %y)");
}

TEST_F(SimplifyFloatArithmeticTest, SquaresAndCancelsWidening) {
  Given("%x: float32[2]");
  Becomes("Pow(%x, 2.0)", "Square(%x)");
  Becomes("Cast(Cast(%x) {DstT = float64}) {DstT = float32}", "%x");
  Stays("Cast(Cast(%x) {DstT = float16}) {DstT = float32}");
}

}  // namespace
}  // namespace planish
