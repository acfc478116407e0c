// tests/ops/graphs/cases/aliasing.py compares what it rewrites with TensorFlow.

#include "passes/prepare/lower_inplace_updates.h"

#include <string>

#include "tests/passes/harness.h"

namespace planish {
namespace {

class LowerInplaceUpdatesTest : public PassTest {
 protected:
  LowerInplaceUpdatesTest() { UsePass(kLowerInplaceUpdatesPass, LowerInplaceUpdates()); }

  static std::string Graph(const std::string& body) {
    return "graph(%x: float32[2,2], %i: int32[1], %v: float32[1,2]) {\n" + body + "\n}\n";
  }
};

TEST_F(LowerInplaceUpdatesTest, OnlyLaterReadersSeeTheUpdate) {
  const auto graph = [](const std::string& late_input) {
    return Graph(R"(%early = Exp(%x)
                    %y = InplaceAdd(%x, %i, %v) after(%early)
                    %late = Neg()" +
                 late_input + ") after(%y)\n return %late");
  };
  ExpectRewrite(graph("%x"), graph("%y"));
}

TEST_F(LowerInplaceUpdatesTest, AnExportOverwritesOnlyCopies) {
  UsePass(kLowerInplaceUpdatesPass, LowerInplaceUpdates{.copies_inputs = true});
  ASSERT_OK(Run(Graph(R"(%a = InplaceAdd(%x, %i, %v)
                         %copy = DeepCopy(%a)
                         %b = InplaceSub(%copy, %i, %v)
                         return %b)")));
  EXPECT_EQ(Ops(), "DeepCopy InplaceAdd DeepCopy InplaceSub");
}

TEST_F(LowerInplaceUpdatesTest, RefusesAWriteThatOutlivesTheRun) {
  const std::string handle = "%h = VarHandleOp() {dtype = float32, shape = shape[2,2]}\n";
  EXPECT_ERROR(Run(Graph(handle + R"(%read = ReadVariableOp(%h) {dtype = float32}
                                     %y = InplaceUpdate(%read, %i, %v)
                                     return %y)")),
               "node 'y' (InplaceUpdate) overwrites the stored tensor that node 'read'");
  EXPECT_ERROR(Run(Graph(handle + R"(%assign = AssignVariableOp(%h, %x)
                                     %y = InplaceUpdate(%x, %i, %v) after(%assign)
                                     return %y)")),
               "overwrites the tensor that node 'assign'");
  EXPECT_ERROR(Run(Graph(R"(%c = Const() {value = float32[2,2]{1, 2, 3, 4}}
                            %y = InplaceAdd(%c, %i, %v)
                            return %y)")),
               "every run would differ");
}

TEST_F(LowerInplaceUpdatesTest, RefusesALaterReaderOutsideTheFunction) {
  const auto module = [](const std::string& result) {
    return Graph("%y = PartitionedCall(%x, %i, %v) {f = @f, Tout = [float32]}\n" + result) + R"(
      func @f(%x: float32[2,2], %i: int32[1], %v: float32[1,2]) {
        %update = InplaceUpdate(%x, %i, %v)
        return %update
      })";
  };
  EXPECT_OK(Run(module("return %y")));
  EXPECT_ERROR(Run(module("%z = AddV2(%x, %y)\n return %z")), "'x', which is read later");
}

}  // namespace
}  // namespace planish
