#include "passes/algebra/fold_shape_arithmetic.h"

#include "tests/passes/expressions.h"

namespace planish {
namespace {

class FoldShapeArithmeticTest : public ExpressionTest {
 protected:
  FoldShapeArithmeticTest() : ExpressionTest(FoldShapeArithmetic) {}
};

TEST_F(FoldShapeArithmeticTest, FoldsTheKnownPartOfAShape) {
  Given("%x: float32[?,8,3]");
  Becomes("StridedSlice(Shape(%x), [1], [2], [1]) {shrink_axis_mask = 1}", "8");
  Becomes("Slice(Shape(%x), [1], [2])", "[8, 3]");
  Becomes("Unpack(Shape(%x)) {num = 3}:2", "3");
  Becomes("Rank(%x)", "3");
  Stays("GatherV2(Shape(%x), 0, 0)");
}

TEST_F(FoldShapeArithmeticTest, ReadsAnUnknownSizeWhereItBegins) {
  Given("%x: float32[?,8], %w: float32[8,5]");
  Becomes("Shape(Relu(%x)), Relu(%x)", "Shape(%x), Relu(%x)");
  Becomes("GatherV2(Shape(MatMul(%x, %w)), 0, 0), MatMul(%x, %w)",
          "GatherV2(Shape(%x), 0, 0), MatMul(%x, %w)");
  Becomes("Pack(GatherV2(Shape(%x), 0, 0), 8)", "Shape(%x)");
}

TEST_F(FoldShapeArithmeticTest, DoesNotTakeTwoUnknownSizesForOne) {
  Given("%x: float32[?], %y: float32[?]");
  Stays("Shape(AddV2(%x, %y))");
}

TEST_F(FoldShapeArithmeticTest, CountsElementsWithoutARank) {
  Given("%x: float32[*]");
  Becomes("Prod(Shape(%x), [0])", "Size(%x)");
}

}  // namespace
}  // namespace planish
