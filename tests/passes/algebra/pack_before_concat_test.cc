#include "passes/algebra/pack_before_concat.h"

#include "absl/strings/substitute.h"
#include "tests/passes/harness.h"

namespace planish {
namespace {

class PackBeforeConcatTest : public PassTest {
 protected:
  void SetUp() override { UsePass("pack-before-concat", PackBeforeConcat); }

  static std::string Decoder(const char* values) {
    return absl::Substitute(
        R"(graph(%past: float32[2,3,?,3], %k: float32[3,1,3], %v: float32[3,1,3]) {
      %time = Const() {value = int32[]{-2}}
      %old = Unpack(%past) {num = 2}
      %keys = ConcatV2(%old, %k, %time)
      $0
      %present = Pack(%keys, %values)
      %y = Sub(%keys, %values)
      return %present, %y
    })",
        values);
  }
};

TEST_F(PackBeforeConcatTest, ExtendsTheStackOnceAndLetsReadersUnpackThat) {
  ASSERT_OK(Run(Decoder("%values = ConcatV2(%old:1, %v, %time)")));
  EXPECT_EQ(Ops(), "Pack Const ConcatV2 Unpack Sub");
  const Value& present = *module().main.results()[0];
  EXPECT_EQ(present.type().ToString(), "float32[2,3,?,3]");
  EXPECT_EQ(*present.node()->input(2)->constant(), Tensor::Scalar(2));
  const Node& difference = *module().main.results()[1]->node();
  EXPECT_EQ(difference.input(0)->node()->input(0), &present);
  EXPECT_EQ(difference.input(1), difference.input(0)->node()->output(1));
}

TEST_F(PackBeforeConcatTest, LeavesPartsThatGrowInOtherWays) {
  ExpectUnchanged(Decoder("%values = ConcatV2(%old, %v, %time)"));
  ExpectUnchanged(Decoder("%values = ConcatV2(%v, %old:1, %time)"));
  ExpectUnchanged(
      Decoder("%heads = Const() {value = int32[]{0}}  %values = ConcatV2(%old:1, %v, %heads)"));
}

TEST_F(PackBeforeConcatTest, LeavesAPartThatIsExtendedByAnother) {
  ExpectUnchanged(Decoder("%later = Neg(%keys)  %values = ConcatV2(%old:1, %later, %time)"));
}

}  // namespace
}  // namespace planish
