#include "passes/algebra/simplify_reshapes.h"

#include "tests/passes/expressions.h"

namespace planish {
namespace {

class SimplifyReshapesTest : public ExpressionTest {
 protected:
  SimplifyReshapesTest() : ExpressionTest(SimplifyReshapes) {}
};

TEST_F(SimplifyReshapesTest, MergesAChain) {
  Given("%x: float32[?,6]");
  Becomes("Reshape(Reshape(%x, [-1, 2, 3]), [-1, 3])", "Reshape(%x, [-1, 3])");
  Becomes("Reshape(Reshape(%x, [-1, 2, 3]), [-1, 6])", "%x");
  Becomes("Squeeze(ExpandDims(%x, 1)) {squeeze_dims = [1]}", "%x");
}

TEST_F(SimplifyReshapesTest, KeepsAReshapeThatMayFail) {
  Given("%x: float32[?,6]");
  Stays("Reshape(Reshape(%x, [-1, 4]), [-1, 6])", "may fail");
  Stays("Reshape(%x, [5, 6])");
}

TEST_F(SimplifyReshapesTest, MakesATargetConstantIfOneSizeIsUnknown) {
  Given("%x: float32[?,7,7], %y: float32[?,?,6]");
  Becomes("Reshape(%x, Pack(GatherV2(Shape(%x), 0, 0), 49))", "Reshape(%x, [-1, 49])");
  Stays("Reshape(%y, ConcatV2(Slice(Shape(%y), [0], [2]), [2, 3], 0))", "one -1 can't stand");
  Stays("Reshape(%x, Pack(GatherV2(Shape(%y), 0, 0), 49))", "not known to fit");
}

}  // namespace
}  // namespace planish
