#include "passes/algebra/propagate_layouts.h"

#include "tests/passes/expressions.h"

namespace planish {
namespace {

class PropagateLayoutsTest : public ExpressionTest {
 protected:
  PropagateLayoutsTest() : ExpressionTest(PropagateLayouts) {
    Given("%x: float32[2,5,6,3], %y: float32[2,3,5,6], %z: float32[2,7,3]");
  }

  // The pass leaves a graph without windows alone.
  static std::string BesideAPool(absl::string_view expression) {
    return absl::StrCat(
        expression,
        R"(, MaxPool(%x) {ksize = [1, 2, 2, 1], strides = [1, 1, 1, 1], padding = "SAME"})");
  }
  void Moves(absl::string_view before, absl::string_view after) {
    Becomes(BesideAPool(before), BesideAPool(after));
  }
};

TEST_F(PropagateLayoutsTest, PutsTheChannelsOfAWindowLast) {
  Becomes(
      R"(AvgPool(%y) {ksize = [1, 1, 2, 3], strides = [1, 1, 1, 2], padding = "SAME", data_format = "NCHW"})",
      R"(Transpose(AvgPool(Transpose(%y, [0, 2, 3, 1])) {ksize = [1, 2, 3, 1], strides = [1, 1, 2, 1], padding = "SAME"}, [0, 3, 1, 2]))");
}

TEST_F(PropagateLayoutsTest, MovesATransposeDown) {
  Moves("Relu(Mul(Transpose(%x, [0, 3, 1, 2]), %y))",
        "Transpose(Relu(Mul(%x, Transpose(%y, [0, 2, 3, 1]))), [0, 3, 1, 2])");
  Moves("ConcatV2(Transpose(%x, [0, 3, 1, 2]), Transpose(%x, [0, 3, 1, 2]), 1)",
        "Transpose(ConcatV2(%x, %x, 3), [0, 3, 1, 2])");
}

TEST_F(PropagateLayoutsTest, AReductionAbsorbsOneIfTheRestIsInOrder) {
  Moves("Mean(Transpose(%x, [0, 3, 1, 2]), [2, 3])", "Mean(%x, [1, 2])");
  Stays(BesideAPool("Mean(Transpose(%x, [0, 3, 1, 2]), [2])"));
}

TEST_F(PropagateLayoutsTest, LeavesOtherTransposes) {
  Stays("Relu(Transpose(%x, [0, 3, 1, 2]))");
  Stays(BesideAPool("Relu(Transpose(%x, [0, 2, 1, 3]))"));
  Stays(BesideAPool("Relu(Transpose(%z, [0, 2, 1]))"));
}

}  // namespace
}  // namespace planish
