// Long float32 sums keep their digits, on the kernels and compiled. Each adds up copies of 0.1, on
// which a running total drifts by 1% within a million terms.

#include <cmath>

#include "absl/strings/str_join.h"
#include "graph/text/parser.h"
#include "jit/compiler.h"
#include "ops/builtin_ops.h"
#include "runtime/session.h"
#include "tests/jit/harness.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

constexpr double kTenth = 0.1F;
constexpr double kTolerance = 1e-5;

struct LongSum {
  std::string name;
  // The shape of %x, which is full of 0.1.
  Shape shape;
  // Defines %y.
  std::string nodes;
  // The last element of %y.
  double expected;
};

void PrintTo(const LongSum& sum, std::ostream* stream) { *stream << sum.name; }

// "%x, %x, %x"
std::string CopiesOfX(int count) {
  return absl::StrJoin(std::vector<std::string>(count, "%x"), ", ");
}

const LongSum kSums[] = {
    {"Row", {3000001}, "%y = Mean(%x, %zero)", kTenth},
    {"Columns", {1000003, 9}, "%y = Sum(%x, %zero)", 1000003 * kTenth},
    {"ShortRows",
     {70001, 2, 19},
     "%axes = Const() {value = int32[2]{0, 2}}  %y = Sum(%x, %axes)",
     70001 * 19 * kTenth},
    {"SplitForStopping",
     {6001, 1},
     R"(%order = Const() {value = int32[2]{1, 0}}  %t = Transpose(%x, %order)
        %pairs = Maximum(%x, %t)  %total = Sum(%pairs, %order)  %y = Sqrt(%total))",
     6001 * std::sqrt(kTenth)},
    {"Norm", {1000003, 2}, "%y = EuclideanNorm(%x, %zero)", std::sqrt(1000003) * kTenth},
    {"Dot", {3000001, 1}, "%y = MatMul(%x, %x) {transpose_a = true}", 3000001 * kTenth* kTenth},
    {"Gram", {1000003, 3}, "%y = MatMul(%x, %x) {transpose_a = true}", 1000003 * kTenth* kTenth},
    {"WideGram", {100003, 25}, "%y = MatMul(%x, %x) {transpose_a = true}", 100003 * kTenth* kTenth},
    {"Einsum",
     {1000003, 4},
     R"(%y = Einsum(%x, %x) {equation = "ki,ki->i"})",
     1000003 * kTenth* kTenth},
    {"Complex",
     {300007, 2},
     R"(%z = Complex(%x, %x)  %p = BatchMatMulV2(%z, %z) {adj_x = true}  %y = Real(%p))",
     2 * 300007 * kTenth* kTenth},
    {"Pooling",
     {1, 701, 703, 3},
     R"(%y = AvgPool(%x) {ksize = [1, 701, 703, 1], strides = [1, 1, 1, 1], padding = "VALID"})",
     kTenth},
    {"Shrinking",
     {1, 2, 262144, 1},
     "%size = Const() {value = int32[2]{1}}  %y = ResizeArea(%x, %size)",
     kTenth},
    {"Depthwise",
     {1, 1, 100004, 2},
     R"(%w = Const() {value = float32[1,100003,2,1]{1}}
        %y = DepthwiseConv2dNative(%x, %w) {strides = [1, 1, 1, 1], padding = "VALID"})",
     100003 * kTenth},
    {"Convolution",
     {1, 301, 302, 3},
     R"(%w = Const() {value = float32[301,301,3,4]{1}}
        %y = Conv2D(%x, %w) {strides = [1, 1, 1, 1], padding = "VALID"})",
     301 * 301 * 3 * kTenth},
    {"FilterGradient",
     {1, 1001, 1003, 1},
     R"(%sizes = Const() {value = int32[4]{1}}
        %y = Conv2DBackpropFilter(%x, %sizes, %x) {strides = [1, 1, 1, 1], padding = "VALID"})",
     1001 * 1003 * kTenth* kTenth},
    {"ManyInputs", {3}, absl::StrCat("%y = AddN(", CopiesOfX(3001), ")"), 3001 * kTenth},
    {"LocalResponse",
     {1, 1, 1, 6001},
     "%y = LRN(%x) {depth_radius = 6000, bias = 0.0, beta = 1.0}",
     1 / (6001 * kTenth)},
    // With y = x, the gradient is x / norm - 2 * x * (6001 * x * x / norm).
    {"LocalResponseGradient",
     {1, 1, 1, 6001},
     "%y = LRNGrad(%x, %x, %x) {depth_radius = 6000, bias = 0.0, beta = 1.0}",
     1 / (6001 * kTenth) - 2 * kTenth},
    // The last pixel is the largest, and lies in the 81 * 81 windows that reach it.
    {"MaxPoolGradient",
     {1, 81, 81, 1},
     R"(%limit = Const() {value = int32[]{6561}}  %shape = Shape(%x)
        %steps = Range(%zero, %limit, %one)  %rising = Cast(%steps) {DstT = float32}
        %image = Reshape(%rising, %shape)
        %y = MaxPoolGrad(%image, %x, %x)
             {ksize = [1, 161, 161, 1], strides = [1, 1, 1, 1], padding = "SAME"})",
     81 * 81 * kTenth},
    {"GradientWithArgmax",
     {1, 301, 301, 1},
     R"(%last = Const() {value = int64[1,301,301,1]{90600}}
        %y = MaxPoolGradWithArgmax(%x, %x, %last)
             {ksize = [1, 1, 1, 1], strides = [1, 1, 1, 1], padding = "VALID"})",
     301 * 301 * kTenth},
    {"Scan", {1000003}, "%y = Cumsum(%x, %zero)", 1000003 * kTenth},
    {"ScanOfColumns", {300007, 3}, "%y = Cumsum(%x, %zero) {exclusive = true}", 300006 * kTenth},
    {"Segments", {1000003, 2}, "%y = SegmentMean(%x, %ids)", kTenth},
    {"SparseSegments", {1, 2}, "%y = SparseSegmentSum(%x, %ids, %ids)", 1000003 * kTenth},
    {"UnsortedSegments", {1000003, 2}, "%y = UnsortedSegmentSum(%x, %ids, %one)", 1000003 * kTenth},
    {"Bins", {1000003}, "%y = Bincount(%ids, %one, %x)", 1000003 * kTenth},
    {"Scatter",
     {1000003},
     R"(%places = ExpandDims(%ids, %one)  %start = Const() {value = float32[1]{7}}
        %y = TensorScatterSub(%start, %places, %x))",
     7 - 1000003 * kTenth},
    {"SparseReduction",
     {100003},
     R"(%places = Const() {value = int64[100003,1]{0}}  %size = Const() {value = int64[1]{1}}
        %y = SparseReduceSum(%places, %x, %size, %zero))",
     100003 * kTenth},
    {"SparseProduct",
     {100003},
     R"(%places = Const() {value = int64[100003,2]{0}}  %size = Const() {value = int64[2]{1}}
        %b = Const() {value = float32[1,2]{1}}
        %y = SparseTensorDenseMatMul(%places, %x, %size, %b))",
     100003 * kTenth},
};

class LongSumTest : public testing::TestWithParam<LongSum> {
 protected:
  static void Check(std::unique_ptr<ClusterCompiler> compiler) {
    const LongSum& sum = GetParam();
    const std::string text = absl::StrCat(R"(graph() {
      %x = Placeholder() {dtype = float32}
      %zero = Const() {value = int32[]{0}}
      %one = Const() {value = int32[]{1}}
      %ids = Const() {value = int32[1000003]{0}}
      )",
                                          sum.nodes, "\nreturn }");
    ASSERT_OK_AND_ASSIGN(Module module, ParseModule(text, BuiltinOps()));
    ASSERT_OK_AND_ASSIGN(Tensor x, Tensor::Allocate(DType::kFloat32, sum.shape));
    std::fill_n(x.mutable_data<float>(), x.size(), 0.1F);
    Session session(std::move(module), {.threads = 2}, std::move(compiler));
    ASSERT_OK_AND_ASSIGN(const auto y, session.Run({{"x", x}}, {"y"}));
    EXPECT_NEAR(y[0].values<float>().back(), sum.expected, kTolerance * std::abs(sum.expected));
  }
};

TEST_P(LongSumTest, OnTheKernels) { Check(nullptr); }

TEST_P(LongSumTest, Compiled) {
  for (const jit::Target& target : RunnableTargets()) Check(MakeJitCompiler(target));
}

INSTANTIATE_TEST_SUITE_P(, LongSumTest, testing::ValuesIn(kSums),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace planish
