#include "passes/constants/keep_weights_narrow.h"

#include "tests/passes/expressions.h"

namespace planish {
namespace {

class KeepWeightsNarrowTest : public ExpressionTest {
 protected:
  KeepWeightsNarrowTest() : ExpressionTest(KeepWeightsNarrow) {
    Given("%x: float32[?,1024], %bytes: int8[?,32], %image: float32[?,9,9,1024]");
  }
};

TEST_F(KeepWeightsNarrowTest, MultipliesByTheStoredWeights) {
  Becomes("MatMul(%x, Cast(int8[64,1024]{3}) {DstT = float32}) {transpose_b = true}",
          "BatchMatMulV3(%x, int8[64,1024]{3}) {Tout = float32, adj_y = true}");
  // This cast may round.
  Stays("MatMul(%x, Cast(int32[1024,64]{3}) {DstT = float32})");
  Stays(
      "MatMul(%x, Cast(int8[1024,64]{3}) {DstT = float32}), Cast(int8[1024,64]{3}) {DstT = "
      "float32}",
      "another reader");
}

TEST_F(KeepWeightsNarrowTest, ScalesTheColumnsOfTheProduct) {
  Becomes("MatMul(%x, Mul(Cast(int8[1024,64]{3}) {DstT = float32}, float32[1,64]{2}))",
          "Mul(BatchMatMulV3(%x, int8[1024,64]{3}) {Tout = float32}, float32[64]{2})");
  Becomes("MatMul(%x, Mul(0.5, Cast(int8[1024,64]{3}) {DstT = float32}))",
          "Mul(BatchMatMulV3(%x, int8[1024,64]{3}) {Tout = float32}, float32[1]{0.5})");
  Becomes(
      R"(MatMul(%x, Mul(Cast(int8[64,1024]{3}) {DstT = float32}, float32[64,1]{2}))
                 {transpose_b = true})",
      "Mul(BatchMatMulV3(%x, int8[64,1024]{3}) {Tout = float32, adj_y = true}, float32[64]{2})");
  // These vary within a sum.
  Stays("MatMul(%x, Mul(Cast(int8[1024,64]{3}) {DstT = float32}, float32[1024,1]{2}))");
  Stays(R"(MatMul(%x, Mul(Cast(int8[64,1024]{3}) {DstT = float32}, float32[1024]{2}))
               {transpose_b = true})");
  Stays("MatMul(%x, Mul(Cast(int8[1024,64]{3}) {DstT = float32}, 1.0e-20))", "too far from 1");
}

TEST_F(KeepWeightsNarrowTest, ServesEinsumsAndConvolutionsThroughReshapes) {
  Becomes(R"(Einsum(%x, Cast(int8[1024,64]{3}) {DstT = float32}) {equation = "bk,kn->bn"})",
          R"(_DecodingEinsum(%x, int8[1024,64]{3}) {equation = "bk,kn->bn"})");
  const std::string window = R"( {strides = [1, 1, 1, 1], padding = "SAME"})";
  Becomes(
      "Conv2D(%image, ExpandDims(Mul(Cast(int8[1,1024,64]{3}) {DstT = float32}, "
      "float32[64]{2}), 0))" +
          window,
      "Mul(_DecodingConv2D(%image, int8[1,1,1024,64]{3})" + window + ", float32[64]{2})");
}

TEST_F(KeepWeightsNarrowTest, MultipliesBytesByBytesAtAnySize) {
  Becomes("MatMul(Cast(%bytes) {DstT = int32}, Cast(uint8[32,4]{3}) {DstT = int32})",
          "BatchMatMulV3(%bytes, uint8[32,4]{3}) {Tout = int32}");
  Stays("MatMul(%x, Cast(int8[1024,4]{3}) {DstT = float32})");
}

}  // namespace
}  // namespace planish
