#include "passes/control/sink_into_branches.h"

#include "tests/passes/harness.h"

namespace planish {
namespace {

class SinkIntoBranchesTest : public PassTest {
 protected:
  void SetUp() override { UsePass("sink-into-branches", SinkIntoBranches); }
};

TEST_F(SinkIntoBranchesTest, ConstantsAndShapesWaitForTheirSide) {
  const char* after = R"(graph(%x: float32[6], %p: bool[]) {
    %dims = Const() {value = int32[2]{2, 3}}
    %d = Switch(%dims, %p)
    %v = Switch(%x, %p)
    %d_1 = Identity(%d:1)
    %d_2 = Const() after(%d_1) {value = int32[2]{2, 3}}
    %y = Reshape(%v:1, %d_2)
    %v_1 = Identity(%v)
    %n = Const() after(%v_1) {value = int32[]{6}}
    return %y, %n
  })";
  ExpectRewrite(R"(graph(%x: float32[6], %p: bool[]) {
    %dims = Const() {value = int32[2]{2, 3}}
    %d = Switch(%dims, %p)
    %v = Switch(%x, %p)
    %y = Reshape(%v:1, %d:1)
    %n = Size(%v)
    return %y, %n
  })",
                after);
  EXPECT_EQ(module().main.results()[0]->shape(), Shape({2, 3}));
  ExpectUnchanged(after);
}

}  // namespace
}  // namespace planish
