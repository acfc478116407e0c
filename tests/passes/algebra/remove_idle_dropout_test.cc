#include "passes/algebra/remove_idle_dropout.h"

#include "tests/passes/expressions.h"

namespace planish {
namespace {

class RemoveIdleDropoutTest : public ExpressionTest {
 protected:
  RemoveIdleDropoutTest() : ExpressionTest(RemoveIdleDropout) {}
};

TEST_F(RemoveIdleDropoutTest, KeepingEverythingNeedsNoRandomNumbers) {
  Given("%dims: int32[2]");
  Becomes("GreaterEqual(RandomUniform(%dims) {dtype = float32}, 0.0)", "Fill(%dims, true)");
  Becomes("Floor(AddV2(1.0, AddV2(Mul(RandomUniform(%dims) {dtype = float32}, 1.0), 0.0)))",
          "Fill(%dims, 1.0)");
}

TEST_F(RemoveIdleDropoutTest, KeepsNumbersThatMatter) {
  Given("%dims: int32[2]");
  Stays("GreaterEqual(RandomUniform(%dims) {dtype = float32}, 0.5)");
  Stays("Floor(AddV2(0.9, RandomUniform(%dims) {dtype = float32}))");
  Stays("GreaterEqual(RandomStandardNormal(%dims) {dtype = float32}, 0.0)");
  Stays(R"(GreaterEqual(RandomUniform(%dims) {dtype = float32}, 0.0),
           RandomUniform(%dims) {dtype = float32})");
}

}  // namespace
}  // namespace planish
