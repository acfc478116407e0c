#include "passes/control/reduce_control_edges.h"

#include "tests/passes/harness.h"

namespace planish {
namespace {

class ReduceControlEdgesTest : public PassTest {
 protected:
  ReduceControlEdgesTest() { UsePass("reduce-control-edges", ReduceControlEdges); }
};

TEST_F(ReduceControlEdgesTest, DropsWhatOtherEdgesImply) {
  ExpectRewrite(R"(graph(%v: resource[], %x: float32[2]) {
    %a = AssignVariableOp(%v, %x)
    %done = NoOp() after(%a)
    %r = ReadVariableOp(%v) after(%done) {dtype = float32}
    %y = Neg(%r) after(%a, %r)
    return %y
  })",
                R"(graph(%v: resource[], %x: float32[2]) {
    %a = AssignVariableOp(%v, %x)
    %r = ReadVariableOp(%v) after(%a) {dtype = float32}
    %y = Neg(%r)
    return %y
  })");
}

TEST_F(ReduceControlEdgesTest, NothingIsImpliedThroughAMergeOrACall) {
  ExpectUnchanged(R"(graph(%p: bool[], %x: float32[2]) {
    %s = Switch(%x, %p)
    %a = Neg(%s:1)
    %m = Merge(%s, %a)
    %y = Exp(%m) after(%a)
    %c = PartitionedCall(%y) {f = @f, Tout = [float32]}
    %z = Exp(%c) after(%y)
    return %z
  }
  func @f(%unused: float32[2]) {
    %one = Const() {value = float32[]{1}}
    return %one
  })");
}

TEST_F(ReduceControlEdgesTest, KeepsANoOpThatSavesEdges) {
  ExpectUnchanged(R"(graph(%x: float32[2]) {
    %a = Neg(%x)
    %b = Exp(%x)
    %both = NoOp() after(%a, %b)
    %y = Sin(%x) after(%both)
    %z = Cos(%x) after(%both)
    return %y, %z
  })");
}

}  // namespace
}  // namespace planish
