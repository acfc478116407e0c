#include "passes/algebra/simplify_casts.h"

#include "tests/passes/expressions.h"

namespace planish {
namespace {

class SimplifyCastsTest : public ExpressionTest {
 protected:
  SimplifyCastsTest() : ExpressionTest(SimplifyCasts) {}
};

TEST_F(SimplifyCastsTest, MergesThroughATypeThatHoldsEveryValue) {
  Given("%b: uint8[2], %x: float32[2]");
  Becomes("Cast(%x) {DstT = float32}", "%x");
  Becomes("Cast(Cast(%b) {DstT = int32}) {DstT = float32}", "Cast(%b) {DstT = float32}");
  Becomes("Cast(Cast(%b) {DstT = float32}) {DstT = uint8}", "%b");
}

TEST_F(SimplifyCastsTest, KeepsACastThatMayChangeAValue) {
  Given("%i: int32[2], %s: int8[2], %x: float32[2]");
  Stays("Cast(Cast(%i) {DstT = float32}) {DstT = int32}", "may change a value");
  Stays("Cast(Cast(%s) {DstT = uint32}) {DstT = int64}", "may change a value");
  Stays("Cast(Cast(%x) {DstT = int32}) {DstT = float32}", "may change a value");
  Stays("Cast(Cast(%i) {DstT = float64}) {DstT = int8}", "may overflow");
}

TEST_F(SimplifyCastsTest, ConvertsTheOneElementOfAFill) {
  Given("%dims: int32[2]");
  Becomes("Cast(Fill(%dims, true)) {DstT = float32}", "Fill(%dims, Cast(true) {DstT = float32})");
}

}  // namespace
}  // namespace planish
