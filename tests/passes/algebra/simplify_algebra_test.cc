#include "passes/algebra/simplify_algebra.h"

#include "tests/passes/expressions.h"

namespace planish {
namespace {

class SimplifyAlgebraTest : public ExpressionTest {
 protected:
  SimplifyAlgebraTest() : ExpressionTest(SimplifyAlgebra) {}
};

TEST_F(SimplifyAlgebraTest, DropsNeutralIntegers) {
  Given("%i: int32[?], %x: float32[?]");
  Becomes("FloorDiv(Sub(AddV2(0, Mul(%i, 1)), 0), 1)", "%i");
  Becomes("Mul(%i, OnesLike(%i))", "%i");
  Stays("Sub(0, %i)");
  Stays("Mul(%i, [1, 1])", "may broadcast");
  Stays("Mul(%x, 1.0)");
}

TEST_F(SimplifyAlgebraTest, CancelsAndMergesRepeatedOps) {
  Given("%x: float32[2], %i: int32[2]");
  Becomes("Neg(Neg(%x))", "%x");
  Becomes("Relu(Relu(%x))", "Relu(%x)");
  Becomes("Maximum(%i, %i)", "%i");
  Becomes("AddN(%x)", "%x");
  Becomes("Square(Sub(%x, 2.0))", "SquaredDifference(%x, 2.0)");
}

TEST_F(SimplifyAlgebraTest, NegatesAnOrderOnlyWhereThereIsNoNaN) {
  Given("%x: float32[2], %i: int32[2]");
  Becomes("LogicalNot(Less(%i, 3))", "GreaterEqual(%i, 3)");
  Becomes("LogicalNot(Equal(%x, 3.0))", "NotEqual(%x, 3.0)");
  Stays("LogicalNot(Less(%x, 3.0))", "NaN");
}

TEST_F(SimplifyAlgebraTest, DecidesLogicAndSelectionsOnConstants) {
  Given("%p: bool[], %v: bool[2], %x: float32[2], %y: float32[2]");
  Becomes("LogicalAnd(%p, false)", "false");
  Becomes("LogicalOr(%v, false)", "%v");
  Becomes("SelectV2(false, %x, %y)", "%y");
  Becomes("Select(LogicalNot(%v), %x, %y)", "Select(%v, %y, %x)");
  Stays("LogicalAnd(%v, false)");
  Stays("SelectV2(true, 1.0, %y)", "may broadcast");
}

TEST_F(SimplifyAlgebraTest, ScansOneLineOfAFill) {
  Given("%i: int32[]");
  Becomes("Cumsum(Fill([2, 3], %i), -1)", "BroadcastTo(Cumsum(Fill([1, 3], %i), -1), [2, 3])");
  Stays("Cumsum(Fill([1, 3], %i), 1)");
}

TEST_F(SimplifyAlgebraTest, DividesByMultiplyingOnlyIfThatIsExact) {
  Given("%x: float32[2]");
  Becomes("RealDiv(%x, -8.0)", "Mul(%x, -0.125)");
  Stays("RealDiv(%x, 3.0)");
  // 2^127, whose reciprocal is denormal.
  Stays("RealDiv(%x, 1.7014118346046923e38)");
}

}  // namespace
}  // namespace planish
