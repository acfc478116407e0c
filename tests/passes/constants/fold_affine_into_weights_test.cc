#include "passes/constants/fold_affine_into_weights.h"

#include "absl/strings/substitute.h"
#include "tests/passes/harness.h"

namespace planish {
namespace {

using testing::HasSubstr;

class FoldAffineIntoWeightsTest : public PassTest {
 protected:
  FoldAffineIntoWeightsTest() { UsePass("fold-affine-into-weights", FoldAffineIntoWeights{}); }
};

// %m is a product and %c a constant. `rest` ends with a return.
std::string AfterMatMul(absl::string_view constant, absl::string_view rest) {
  return absl::Substitute(R"(graph(%x: float32[2,2]) {
    %w = Const() {value = float32[2,2]{1, 2, 3, 4}}
    %m = MatMul(%x, %w)
    %c = Const() {value = float32$0}
    $1
  })",
                          constant, rest);
}

TEST_F(FoldAffineIntoWeightsTest, TurnsAChainIntoScaledWeightsAndOneBias) {
  ExpectRewrite(AfterMatMul("[2]{10, 100}", R"(
    %biased = BiasAdd(%m, %c)
    %scaled = Mul(%c, %biased)
    %y = Sub(%scaled, %c)
    return %y)"),
                R"(graph(%x: float32[2,2]) {
    %m/scaled_weights = Const() {value = float32[2,2]{10, 200, 30, 400}} from(w)
    %m = MatMul(%x, %m/scaled_weights)
    %m/bias = Const() {value = float32[2]{90, 9900}} from(y)
    %y = BiasAdd(%m, %m/bias) from(y, biased, scaled)
    return %y
  })");
  EXPECT_EQ(Counter("chains folded"), 1);
}

TEST_F(FoldAffineIntoWeightsTest, SubtractingTheProductNegatesTheWeights) {
  ExpectRewrite(AfterMatMul("[]{5}", "%y = Sub(%c, %m)  return %y"), R"(graph(%x: float32[2,2]) {
    %m/scaled_weights = Const() {value = float32[2,2]{-1, -2, -3, -4}}
    %m = MatMul(%x, %m/scaled_weights)
    %m/bias = Const() {value = float32[2]{5, 5}}
    %y = BiasAdd(%m, %m/bias)
    return %y
  })");
}

TEST_F(FoldAffineIntoWeightsTest, ScalesTheRowsOfTransposedWeights) {
  ExpectRewrite(R"(graph(%x: float64[?,2]) {
    %w = Const() {value = float64[2,2]{1, 2, 3, 4}}
    %m = MatMul(%x, %w) {transpose_b = true}
    %c = Const() {value = float64[1,2]{10, 100}}
    %y = Mul(%m, %c)
    return %y
  })",
                R"(graph(%x: float64[?,2]) {
    %m/scaled_weights = Const() {value = float64[2,2]{10, 20, 300, 400}}
    %m = MatMul(%x, %m/scaled_weights) {transpose_b = true}
    return %m
  })");
}

std::string BatchNorm(absl::string_view convolution, absl::string_view format, bool is_training,
                      absl::string_view results = "%y") {
  return absl::Substitute(R"(graph(%x: float32[1,1,1,1]) {
    %w = Const() {value = float32[1,1,1,2]{1, 2}}
    %m = $0(%x, %w) {strides = [1, 1, 1, 1], padding = "SAME", data_format = "$1"}
    %scale = Const() {value = float32[2]{6, 2}}
    %offset = Const() {value = float32[2]{1, 2}}
    %mean = Const() {value = float32[2]{5, 8}}
    %variance = Const() {value = float32[2]{3, 15}}
    %y = FusedBatchNormV3(%m, %scale, %offset, %mean, %variance)
        {epsilon = 1.0, data_format = "$1", is_training = $2}
    return $3
  })",
                          convolution, format, is_training, results);
}

// scale / sqrt(variance + epsilon) is {3, 0.5}, and offset - mean * that is {-14, -2}.
TEST_F(FoldAffineIntoWeightsTest, FoldsBatchNormIntoConvolutions) {
  for (const char* convolution : {"Conv2D", "DepthwiseConv2dNative"}) {
    for (const char* format : {"NHWC", "NCHW"}) {
      ExpectRewrite(BatchNorm(convolution, format, false),
                    absl::Substitute(R"(graph(%x: float32[1,1,1,1]) {
        %m/scaled_weights = Const() {value = float32[1,1,1,2]{3, 1}}
        %m = $0(%x, %m/scaled_weights) {strides = [1, 1, 1, 1], padding = "SAME", data_format = "$1"}
        %m/bias = Const() {value = float32[2]{-14, -2}}
        %y = BiasAdd(%m, %m/bias) {data_format = "$1"}
        return %y
      })",
                                     convolution, format));
    }
  }
}

TEST_F(FoldAffineIntoWeightsTest, LeavesABatchNormThatTrainsOrWhoseStatisticsAreRead) {
  ExpectUnchanged(BatchNorm("Conv2D", "NHWC", true));
  ExpectUnchanged(BatchNorm("Conv2D", "NHWC", false, "%y, %y:1"));
}

TEST_F(FoldAffineIntoWeightsTest, LooksThroughAReshapeOnlyIfItKeepsTheChannels) {
  constexpr absl::string_view kRest = R"(
    %shape = Const() {value = int32[3]{$0}}
    %r = Reshape(%m, %shape)
    %y = Mul(%r, %c)
    return %y)";
  ASSERT_OK(Run(AfterMatMul("[2]{10, 100}", absl::Substitute(kRest, "2, 1, 2"))));
  EXPECT_EQ(Ops(), "Const MatMul Const Reshape");
  ExpectUnchanged(AfterMatMul("[2]{10, 100}", absl::Substitute(kRest, "2, 2, 1")));
}

TEST_F(FoldAffineIntoWeightsTest, LeavesWhatIsNotPerChannelArithmetic) {
  ExpectUnchanged(AfterMatMul("[2,1]{2, 3}", "%y = Mul(%m, %c)  return %y"));
  ExpectUnchanged(AfterMatMul("[1,1,2]{2, 3}", "%y = Mul(%m, %c)  return %y"));
  ExpectUnchanged(AfterMatMul("[2]{2, 3}", "%y = Mul(%m, %x)  return %y, %c"));
  ExpectUnchanged(AfterMatMul("[2]{2, 3}", "%r = Relu(%m)  %y = Mul(%r, %c)  return %y"));
  ExpectUnchanged(AfterMatMul("[2]{2, 3}", "%y = BiasAdd(%m, %c)  return %y"));
}

TEST_F(FoldAffineIntoWeightsTest, LeavesWhatOthersReadOrWaitFor) {
  ExpectUnchanged(AfterMatMul("[]{2}", "%y = Mul(%m, %c)  return %y, %m"));
  ExpectUnchanged(AfterMatMul("[]{2}", "%y = Mul(%m, %c)  return after(%y)"));
  ExpectUnchanged(AfterMatMul("[]{2}", "%l = opaque Log()  %y = Mul(%m, %c) after(%l)  return %y"));
}

TEST_F(FoldAffineIntoWeightsTest, LeavesScalesThatWouldChangeWhatBecomesOfInfinity) {
  for (const char* scale : {"[2]{1, 0}", "[]{inf}", "[]{nan}", "[]{1e-40}", "[]{1e38}"}) {
    ExpectUnchanged(AfterMatMul(scale, "%y = Mul(%m, %c)  return %y"));
  }
  EXPECT_EQ(Refusals(), "node 'm' (MatMul): a scaled weight would vanish or not be finite");
}

TEST_F(FoldAffineIntoWeightsTest, CopiesSharedWeightsOnlyWithinTheCap) {
  const std::string shared = AfterMatMul("[]{2}", "%y = Mul(%m, %c)  return %y, %w");
  options_.max_folded_constant_in_bytes = 16;
  ExpectRewrite(shared, R"(graph(%x: float32[2,2]) {
    %w = Const() {value = float32[2,2]{1, 2, 3, 4}}
    %m/scaled_weights = Const() {value = float32[2,2]{2, 4, 6, 8}}
    %m = MatMul(%x, %m/scaled_weights)
    return %m, %w
  })");
  options_.max_folded_constant_in_bytes = 15;
  ExpectUnchanged(shared);
  EXPECT_THAT(Refusals(), HasSubstr("of 16 bytes, is over the cap of 15"));
}

TEST_F(FoldAffineIntoWeightsTest, LeavesLargeWeightsToCompiledCode) {
  UsePass("fold-affine-into-weights", FoldAffineIntoWeights{256 << 10});
  for (const int depth : {1 << 16, (1 << 16) + 1}) {
    std::string ones = "1";
    for (int i = 1; i < depth; ++i) ones += ",1";
    ASSERT_OK(Run(absl::StrCat("graph(%x: float32[1,?]) { %w = Const() {value = float32[", depth,
                               ",1]{", ones, R"(}}
      %c = Const() {value = float32[]{2}}
      %m = MatMul(%x, %w)
      %y = Mul(%m, %c)
      return %y })")));
    EXPECT_EQ(Counter("chains folded"), depth == 1 << 16 ? 1 : 0);
  }
}

TEST_F(FoldAffineIntoWeightsTest, TheBiasInheritsABanOnCompiling) {
  ExpectRewrite(AfterMatMul("[]{2}", R"(
    %a = AddV2(%m, %c) {_XlaCompile = false}
    %y = AddV2(%a, %c)
    return %y)"),
                R"(graph(%x: float32[2,2]) {
    %w = Const() {value = float32[2,2]{1, 2, 3, 4}}
    %m = MatMul(%x, %w)
    %m/bias = Const() {value = float32[2]{4, 4}}
    %y = BiasAdd(%m, %m/bias) {_XlaCompile = false}
    return %y
  })");
}

}  // namespace
}  // namespace planish
