#include "passes/constants/gather_before_decoding.h"
#include "absl/strings/substitute.h"

#include "tests/passes/expressions.h"

namespace planish {
namespace {

class GatherBeforeDecodingTest : public ExpressionTest {
 protected:
  GatherBeforeDecodingTest() : ExpressionTest(GatherBeforeDecoding) {
    Given("%ids: int32[?,8], %id: int32[], %many: int32[2000]");
  }
};

TEST_F(GatherBeforeDecodingTest, GathersBeforeConverting) {
  Becomes("GatherV2(Cast(int8[1024,64]{3}) {DstT = float32}, %ids, 0)",
          "Cast(GatherV2(int8[1024,64]{3}, %ids, 0)) {DstT = float32}");
  Becomes("Gather(Cast(float32[1024,64]{3}) {DstT = float16}, %ids)",
          "Cast(Gather(float32[1024,64]{3}, %ids)) {DstT = float16}");
}

TEST_F(GatherBeforeDecodingTest, GathersBeforeDequantizingWithOneRange) {
  const auto graph = [](absl::string_view range, absl::string_view axis) {
    return absl::Substitute(R"(graph(%ids: int32[8]) {
      %codes = Const() {value = quint8[1024,64]"$0"}
      %low = Const() {value = float32$1{-1}}
      %high = Const() {value = float32$1{2}}
      %table = Dequantize(%codes, %low, %high) {axis = $2}
      %y = Gather(%table, %ids)
      return %y
    })",
                            std::string(size_t{2} * 1024 * 64, '7'), range, axis);
  };
  ASSERT_OK(Run(graph("[]", "-1")));
  EXPECT_EQ(Ops(), "Const Const Const Gather Dequantize");
  ExpectUnchanged(graph("[1024]", "0"));
}

TEST_F(GatherBeforeDecodingTest, GathersTheScalesOfRowsToo) {
  Becomes("Gather(Mul(Cast(int8[1024,64]{3}) {DstT = float32}, float32[1024,1]{2}), %ids)",
          R"(Mul(Cast(Gather(int8[1024,64]{3}, %ids)) {DstT = float32},
                 Gather(float32[1024,1]{2}, %ids)))");
  // In a square table, a vector still scales the columns.
  Becomes("Gather(Mul(Cast(int8[256,256]{3}) {DstT = float32}, float32[256]{2}), %ids)",
          "Mul(Cast(Gather(int8[256,256]{3}, %ids)) {DstT = float32}, float32[256]{2})");
}

TEST_F(GatherBeforeDecodingTest, KeepsOtherGathers) {
  Stays("Gather(Cast(int8[1023,64]{3}) {DstT = float32}, %ids)");
  Stays("GatherV2(Cast(int8[1024,64]{3}) {DstT = float32}, %ids, 1)");
  Stays("Gather(Mul(Cast(int8[1024,64]{3}) {DstT = float32}, float32[1,64]{2}), %id)");
  Stays("Gather(Mul(Cast(int8[1024,64]{3}) {DstT = float32}, float32[2,1,1]{2}), %ids)");
  Stays("Gather(Cast(int8[1024,64]{3}) {DstT = float32}, %many)", "more rows");
}

}  // namespace
}  // namespace planish
