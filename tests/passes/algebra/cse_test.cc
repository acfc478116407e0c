#include "passes/algebra/cse.h"

#include "absl/strings/substitute.h"
#include "tests/passes/harness.h"

namespace planish {
namespace {

class CseTest : public PassTest {
 protected:
  CseTest() { UsePass("cse", EliminateCommonSubexpressions); }

  // Whether two nodes, each given as what follows its "=", become one.
  bool Merges(absl::string_view a, absl::string_view b) {
    EXPECT_OK(Run(absl::Substitute(R"(
      graph(%x: float32[2,2], %y: float32[2,2], %p: bool[], %q: bool[], %i: int32[], %j: int32[]) {
        %first = opaque Log()
        %second = opaque Log()
        %pair = Unpack(%x) {num = 2}
        %a = $0
        %b = $1
        return %a, %b
      }
      func @pure(%v: float32[*]) { return %v }
      func @noisy(%v: float32[*]) { %log = opaque Log(%v)  return %v after(%log) }
      func @calls_noisy(%v: float32[*]) {
        %r = PartitionedCall(%v) {Tout = [float32], f = @noisy}
        return %r
      })",
                                   a, b)));
    return Counter("nodes merged") > 0;
  }
  bool MergesTwins(absl::string_view node) { return Merges(node, node); }
};

TEST_F(CseTest, MergesWholeChainsInOneRunAndKeepsOrigins) {
  ExpectRewrite(R"(graph(%x: float32[2]) {
    %a = Exp(%x)
    %b = Exp(%x)
    %c = Neg(%a)
    %d = Neg(%b)
    %e = Sub(%c, %d)
    return %e
  })",
                R"(graph(%x: float32[2]) {
    %a = Exp(%x) from(a, b)
    %c = Neg(%a) from(c, d)
    %e = Sub(%c, %c)
    return %e
  })");
  EXPECT_EQ(Counter("nodes merged"), 2);
}

TEST_F(CseTest, ComparesOpsInputsAndPorts) {
  EXPECT_TRUE(MergesTwins("Exp(%pair:1)"));
  EXPECT_FALSE(Merges("Exp(%x)", "Log(%x)"));
  EXPECT_FALSE(Merges("Exp(%x)", "Exp(%y)"));
  EXPECT_FALSE(Merges("Exp(%pair)", "Exp(%pair:1)"));
}

TEST_F(CseTest, ComparesAttributes) {
  EXPECT_TRUE(Merges("MatMul(%x, %y)", "MatMul(%x, %y) {transpose_a = false}"));
  EXPECT_FALSE(Merges("MatMul(%x, %y)", "MatMul(%x, %y) {transpose_a = true}"));
  EXPECT_FALSE(Merges("Exp(%x)", "Exp(%x) {_foo = 1}"));
  EXPECT_FALSE(Merges("LeakyRelu(%x) {alpha = 0.0}", "LeakyRelu(%x) {alpha = -0.0}"));
}

TEST_F(CseTest, ComparesConstantsBitForBit) {
  const auto merges = [&](absl::string_view a, absl::string_view b) {
    return Merges(absl::StrCat("Const() {value = ", a, "}"),
                  absl::StrCat("Const() {value = ", b, "}"));
  };
  EXPECT_TRUE(merges("float32[2]{1}", "float32[2]{1, 1}"));
  EXPECT_TRUE(merges("float32[]{nan}", "float32[]{nan}"));
  EXPECT_TRUE(merges(R"(string[]{"a"})", R"(string[]{"a"})"));
  EXPECT_FALSE(merges(R"(string[2]{"a", "bc"})", R"(string[2]{"ab", "c"})"));
  EXPECT_FALSE(merges("float32[]{0.0}", "float32[]{-0.0}"));
  EXPECT_FALSE(merges(R"(float32[]"0000c07f")", R"(float32[]"0100c07f")"));
  EXPECT_FALSE(merges("float32[]{0}", "int32[]{0}"));
  EXPECT_FALSE(merges("float32[2,1]{1}", "float32[1,2]{1}"));
}

TEST_F(CseTest, SeesOneDifferentElementOfALargeConstant) {
  const auto constant = [](int position) {
    std::string bytes(20000, '0');
    bytes[position] = '1';
    return absl::StrCat("Const() {value = uint8[10000]\"", bytes, "\"}");
  };
  EXPECT_TRUE(MergesTwins(constant(9001)));
  EXPECT_FALSE(Merges(constant(9001), constant(9003)));
}

TEST_F(CseTest, SwapsTheOperandsOfCommutativeOpsOnly) {
  const auto commutes = [&](const char* op, const char* a, const char* b) {
    return Merges(absl::Substitute("$0($1, $2)", op, a, b),
                  absl::Substitute("$0($2, $1)", op, a, b));
  };
  for (const char* op : {"AddV2", "AddN", "Mul", "SquaredDifference", "Equal", "NotEqual"}) {
    EXPECT_TRUE(commutes(op, "%x", "%y")) << op;
  }
  for (const char* op : {"LogicalAnd", "LogicalOr"}) EXPECT_TRUE(commutes(op, "%p", "%q")) << op;
  for (const char* op : {"BitwiseAnd", "BitwiseOr", "BitwiseXor"}) {
    EXPECT_TRUE(commutes(op, "%i", "%j")) << op;
  }
  // Add also joins strings, and Maximum and Minimum tell the two zeros apart by position.
  for (const char* op : {"Add", "Maximum", "Minimum", "Sub", "RealDiv", "Less", "MatMul"}) {
    EXPECT_FALSE(commutes(op, "%x", "%y")) << op;
  }
  EXPECT_FALSE(Merges("AddN(%x, %x, %y)", "AddN(%x, %y, %y)"));
}

TEST_F(CseTest, ComparesControlInputsAsASet) {
  EXPECT_TRUE(Merges("Exp(%x) after(%first, %second)", "Exp(%x) after(%second, %first, %first)"));
  EXPECT_FALSE(Merges("Exp(%x) after(%first)", "Exp(%x)"));
  EXPECT_FALSE(Merges("Exp(%x) after(%first)", "Exp(%x) after(%second)"));
  EXPECT_FALSE(Merges("AddN(%x) after(%y)", "AddN(%y) after(%x)"));
}

TEST_F(CseTest, LeavesStateAndUnknownOpsAlone) {
  EXPECT_FALSE(MergesTwins(R"(CheckNumerics(%x) {message = "m"})"));
  EXPECT_FALSE(MergesTwins("RandomUniform(%i) {seed = 1, dtype = float32}"));
  EXPECT_FALSE(MergesTwins("opaque Mystery(%i) : float32[2]"));
}

TEST_F(CseTest, LeavesWhatCanBeFedAlone) {
  EXPECT_FALSE(MergesTwins("Placeholder() {dtype = float32}"));
  EXPECT_FALSE(MergesTwins("PlaceholderV2() {dtype = float32, shape = shape[2]}"));
  EXPECT_FALSE(MergesTwins("PlaceholderWithDefault(%x) {shape = shape[2,2]}"));
}

TEST_F(CseTest, JudgesACallByItsFunction) {
  EXPECT_TRUE(MergesTwins("StatefulPartitionedCall(%x) {Tout = [float32], f = @pure}"));
  EXPECT_FALSE(MergesTwins("PartitionedCall(%x) {Tout = [float32], f = @noisy}"));
  EXPECT_FALSE(MergesTwins("PartitionedCall(%x) {Tout = [float32], f = @calls_noisy}"));
}

TEST_F(CseTest, TheSurvivorTakesOverControlUses) {
  ExpectRewrite(R"(graph(%x: float32[2]) {
    %a = Exp(%x)
    %b = Exp(%x)
    %log = opaque Log() after(%b)
    return %a after(%log)
  })",
                R"(graph(%x: float32[2]) {
    %a = Exp(%x)
    %log = opaque Log() after(%a)
    return %a after(%log)
  })");
}

TEST_F(CseTest, KeepsATarget) {
  ExpectUnchanged("graph(%x: float32[2]) { %a = Exp(%x)  %b = Exp(%x)  return %a after(%b) }");
}

TEST_F(CseTest, WorksInsideFunctions) {
  const std::string main = R"(graph(%x: float32[2]) {
    %y = PartitionedCall(%x) {Tout = [float32, float32], f = @f}
    return %y, %y:1
  })";
  ExpectRewrite(main + "func @f(%v: float32[*]) { %a = Exp(%v)  %b = Exp(%v)  return %a, %b }",
                main + "func @f(%v: float32[*]) { %a = Exp(%v)  return %a, %a }");
}

}  // namespace
}  // namespace planish
