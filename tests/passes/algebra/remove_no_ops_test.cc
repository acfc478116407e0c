#include "passes/algebra/remove_no_ops.h"

#include "tests/passes/expressions.h"

namespace planish {
namespace {

class RemoveNoOpsTest : public ExpressionTest {
 protected:
  RemoveNoOpsTest() : ExpressionTest(RemoveNoOps) {}
};

TEST_F(RemoveNoOpsTest, RemovesWhatGivesEveryElementInOrder) {
  Given("%x: float32[?,3]");
  Becomes("Pad(%x, int32[2,2]{0})", "%x");
  Becomes("PadV2(%x, int32[2,2]{0}, 7.0)", "%x");
  Becomes("Tile(Slice(%x, [0, 0], [-1, 3]), [1, 1])", "%x");
  Becomes("Slice(%x, [0, 0], Shape(%x))", "%x");
  Becomes("BroadcastTo(%x, Shape(%x))", "%x");
  Becomes("Split(1, %x) {num_split = 1}", "%x");
  Becomes("GatherV2(%x, [0, 1, 2], 1)", "%x");
  Becomes("StridedSlice(%x, [0, 0], [0, 9], [1, 1]) {end_mask = 1}", "%x");
}

TEST_F(RemoveNoOpsTest, KeepsWhatMovesOrDropsElements) {
  Given("%x: float32[?,3]");
  Stays("Pad(%x, int32[2,2]{0, 0, 0, 1})");
  Stays("Tile(%x, [1, 2])");
  Stays("Slice(%x, [0, 0], [3, 3])");
  Stays("GatherV2(%x, [0, 2, 1], 1)");
  Stays("ReverseV2(%x, [0])");
  Stays("StridedSlice(%x, [0, 0], [9, 9], [1, 1])");
}

TEST_F(RemoveNoOpsTest, KeepsTheErrorOfAWrongRank) {
  Given("%x: float32[2,3], %any: float32[*]");
  Stays("Tile(%x, [1])");
  Stays("Tile(%any, [1, 1])");
}

TEST_F(RemoveNoOpsTest, AnAxisOfOneElementHasNoOrder) {
  Given("%x: float32[1,3]");
  Becomes("ReverseV2(%x, [0])", "%x");
  Becomes("StridedSlice(%x, [0], [1], [1]) {shrink_axis_mask = 1}",
          "Squeeze(%x) {squeeze_dims = [0]}");
}

}  // namespace
}  // namespace planish
