#include "passes/algebra/simplify_concats.h"

#include "tests/passes/expressions.h"

namespace planish {
namespace {

class SimplifyConcatsTest : public ExpressionTest {
 protected:
  SimplifyConcatsTest() : ExpressionTest(SimplifyConcats) {}
};

TEST_F(SimplifyConcatsTest, FlattensAlongOneAxis) {
  Given("%a: float32[?,2], %b: float32[?,2], %c: float32[?,4]");
  Becomes("ConcatV2(ConcatV2(%a, %b, 1), %c, -1)", "ConcatV2(%a, %b, %c, -1)");
  Stays("ConcatV2(ConcatV2(%a, %b, 1), %c, 0)");
  Stays("ConcatV2(ConcatV2(%a, %b, 1), %c, 1), ConcatV2(%a, %b, 1)");
}

TEST_F(SimplifyConcatsTest, DropsEmptyPartsThatCannotClash) {
  Given("%a: float32[3,2], %none: float32[0,2], %free: float32[0,?]");
  Becomes("ConcatV2(%none, %a, 0)", "%a");
  Becomes("ConcatV2(%a, %none, %a, 0)", "ConcatV2(%a, %a, 0)");
  Stays("ConcatV2(%free, %a, 0)");
}

TEST_F(SimplifyConcatsTest, CancelsASplitWhosePartsAreJoinedAsTheyWere) {
  Given("%x: float32[?,4]");
  Becomes("ConcatV2(Split(1, %x) {num_split = 2}, Split(1, %x) {num_split = 2}:1, 1)", "%x");
  Stays("ConcatV2(Split(1, %x) {num_split = 2}:1, Split(1, %x) {num_split = 2}, 1)");
  Stays("ConcatV2(Split(1, %x) {num_split = 2}, Split(1, %x) {num_split = 2}:1, 0)");
  Stays("ConcatV2(Split(0, %x) {num_split = 2}, Split(0, %x) {num_split = 2}:1, 0)", "may fail");
}

TEST_F(SimplifyConcatsTest, TakesAPartBackOutOfAConcatenation) {
  Given("%a: float32[2,3], %b: float32[2,1]");
  Becomes("StridedSlice(ConcatV2(%a, %b, 1), [0, 0], [2, -1], [1, 1])", "%a");
  Becomes("StridedSlice(ConcatV2(%a, %b, 1), [0, -1], [0, 0], [1, 1]) {end_mask = 3}", "%b");
  Stays("StridedSlice(ConcatV2(%a, %b, 1), [0, 1], [2, 4], [1, 1])");
  Stays("StridedSlice(ConcatV2(%a, %b, 1), [1, 0], [2, 3], [1, 1])");
  Stays("StridedSlice(ConcatV2(%a, %b, 1), [0, 3], [2, 0], [1, -1])");
}

TEST_F(SimplifyConcatsTest, TakesPartsBackOutOfAPack) {
  Given("%a: float32[2], %b: float32[2], %free: float32[?]");
  Becomes("Unpack(Pack(%a, %b)) {num = 2}:1", "%b");
  Becomes("StridedSlice(Pack(%a, %b), [-1], [0], [1]) {shrink_axis_mask = 1}", "%b");
  Becomes("Pack(%a) {axis = -1}", "ExpandDims(%a, 1)");
  Stays("Unpack(Pack(%a, %b)) {num = 2, axis = 1}");
  Stays("Unpack(Pack(%a, %free)) {num = 2}");
}

}  // namespace
}  // namespace planish
