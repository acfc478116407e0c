#include "passes/constants/keep_weights_in_blocks.h"

#include "absl/strings/substitute.h"
#include "tests/passes/expressions.h"

namespace planish {
namespace {

class KeepWeightsInBlocksTest : public ExpressionTest {
 protected:
  KeepWeightsInBlocksTest() : ExpressionTest(KeepWeightsInBlocks) {
    Given("%x: float32[?,1024], %half: float16[2,?,1024], %scales: float32[32,1,64]");
  }
};

std::string Floats(absl::string_view codes) {
  return absl::StrCat("Cast(", codes, ") {DstT = float32}");
}

std::string Weights(absl::string_view codes = "uint8[32,32,64]{3}",
                    absl::string_view scales = "float32[32,1,64]{2}") {
  return absl::Substitute("Reshape(Mul(Sub($0, 8.0), $1), [1024, 64])", Floats(codes), scales);
}

// Each word is 0x33333333.
std::string Product(absl::string_view x, absl::string_view attrs = "") {
  return absl::Substitute(R"(_BlockMatMul($0, uint32[1,32,4,64]{858993459}, float32[1,32,1,64]{2},
                                          uint8[]{8}) {bits = 4, columns = 64$1})",
                          x, attrs);
}

TEST_F(KeepWeightsInBlocksTest, MultipliesByTheCodes) {
  Becomes("MatMul(%x, " + Weights() + ")", Product("%x"));
  Becomes("MatMul(%x, Transpose(" + Weights() + ", [1, 0])) {transpose_b = true}", Product("%x"));
  Becomes("MatMul(%x, " + Weights() + ") {_allows_int8 = true}",
          Product("%x", ", allows_int8 = true"));
  Becomes("BatchMatMulV2(%half, Cast(" + Weights() + ") {DstT = float16})",
          "Cast(" + Product(Floats("%half")) + ") {DstT = float16}");
}

TEST_F(KeepWeightsInBlocksTest, TakesWholeColumnsAsBlocks) {
  // Each word is 0x21212121.
  Becomes("MatMul(%x, Mul(Sub(" + Floats("uint8[64,1024]{33}") +
              ", float32[64,1]{5}), 0.5)) {transpose_b = true}",
          R"(_BlockMatMul(%x, uint32[1,1,256,64]{555819297}, float32[1,1,1,64]{0.5}, uint8[]{5})
                 {bits = 8, columns = 64})");
}

TEST_F(KeepWeightsInBlocksTest, FindsTwoCodesInAByte) {
  const auto product = [](int axis) {
    const std::string codes = absl::Substitute(
        "Reshape(Pack(FloorMod($0, $1), FloorDiv($0, $1)) {axis = $2}, [64, 32, 32])",
        "uint8[64,512]{33}", "uint8[]{16}", axis);
    return "MatMul(%x, Reshape(Mul(" + Floats(codes) + ", 2.0), [64, 1024])) {transpose_b = true}";
  };
  // The codes 1, 2, 1, 2 are in the low halves of a word's bytes, and again in the high ones.
  Becomes(product(2),
          R"(_BlockMatMul(%x, uint32[1,32,4,64]{571548177}, float32[1,32,1,64]{2}, uint8[]{0})
                             {bits = 4, columns = 64})");
  Stays(product(1));
}

TEST_F(KeepWeightsInBlocksTest, LeavesOtherWeights) {
  Stays("MatMul(%x, " + Weights("int32[32,32,64]{3}") + ")");
  Stays("MatMul(%x, " + Weights("uint8[32,32,64]{3}", "%scales") + ")");
  // The scales vary within a block, or the blocks are too short, or they don't run along K.
  Stays("MatMul(%x, " + Weights("uint8[32,32,64]{3}", "float32[32,64]{2}") + ")");
  Stays("MatMul(%x, " + Weights("uint8[128,8,64]{3}", "float32[128,1,64]{2}") + ")");
  Stays("MatMul(%x, " + Weights("uint8[64,32,32]{3}", "float32[64,1,32]{2}") + ")");
  Stays("MatMul(%x, " + Weights() + "), " + Weights(), "another reader");
}

}  // namespace
}  // namespace planish
