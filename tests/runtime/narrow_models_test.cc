// Models that are narrow already compile whole, keep their weights narrow, and give the answers of
// their own ops' kernels.

#include <cmath>
#include <limits>
#include <random>

#include "absl/strings/substitute.h"
#include "graph/text/attr_syntax.h"
#include "graph/text/parser.h"
#include "jit/codegen/object_code.h"
#include "ops/builtin_ops.h"
#include "primitives/encoding.h"
#include "runtime/session.h"
#include "tests/jit/harness.h"
#include "tests/support/status_matchers.h"
#include "tests/support/tensor_matchers.h"

namespace planish {
namespace {

constexpr absl::string_view kSame = R"(strides = [1, 1, 1, 1], padding = "SAME")";

Tensor Uniform(const Shape& shape) {
  static std::mt19937 random(1);
  std::vector<float> values(shape.num_elements());
  for (float& value : values) value = std::uniform_real_distribution<float>(-1, 1)(random);
  return Tensor::Of<float>(shape, values);
}

std::string Const(const Tensor& value) {
  return absl::StrCat("Const() {value = ", PrintTensor(value), "}");
}

std::string Codes(DType dtype, const Shape& shape) {
  std::mt19937 random(1);
  std::vector<uint8_t> bytes(shape.num_elements());
  for (uint8_t& byte : bytes) byte = random();
  return Const(prim::Reinterpreted(Tensor::Of<uint8_t>(shape, bytes), dtype));
}

class RecordingCompiler : public ClusterCompiler {
 public:
  explicit RecordingCompiler(std::vector<prim::Program>& programs) : programs_(programs) {}

  absl::StatusOr<std::unique_ptr<CompiledCluster>> Compile(const prim::Program& program,
                                                           CompileOptions options,
                                                           ThreadPool& pool) override {
    programs_.push_back(program);
    return compiler_->Compile(program, options, pool);
  }

 private:
  std::vector<prim::Program>& programs_;
  const std::unique_ptr<ClusterCompiler> compiler_ = MakeCheckedCompiler(jit::HostTarget());
};

class NarrowModelsTest : public testing::Test {
 protected:
  // `nodes` make %y of %x. They may use the scalars %low and %high.
  void Check(const Tensor& x, absl::string_view nodes, Tolerance tolerance = {1e-5, 1e-4}) {
    const std::string text = absl::Substitute(R"(graph() {
        %x = Placeholder() {dtype = float32, shape = $1}
        %low = Const() {value = float32[]{-0.7}}  %high = Const() {value = float32[]{0.9}}
        $0
        return })",
                                              nodes, PrintAttr(Shape::OfRank(x.shape().rank())));
    ASSERT_OK_AND_ASSIGN(const Module module, ParseModule(text, BuiltinOps()));
    SessionOptions plain;
    plain.optimizer = {.opt_level = OptLevel::kL0};
    ASSERT_OK_AND_ASSIGN(const auto expected,
                         Session(module.Clone(), plain, nullptr).Run({{"x", x}}, {"y"}));
    programs_.clear();
    Session session(module.Clone(), options_, std::make_unique<RecordingCompiler>(programs_));
    ASSERT_OK_AND_ASSIGN(const auto results, session.Run({{"x", x}}, {"y"}));
    EXPECT_TRUE(TensorsMatch(results[0], expected[0], tolerance));
  }

  int Count(auto test) const {
    int count = 0;
    for (const prim::Program& program : programs_)
      count += static_cast<int>(std::ranges::count_if(program.instructions, test));
    return count;
  }
  int IntegerProducts() const {
    return Count([](const prim::Instruction& each) {
      return each.As<prim::MatMul>() && each.As<prim::MatMul>()->product == prim::Opcode::kDotInt8;
    });
  }
  // Whether there is one program, whose large constants all have a byte for each element.
  bool IsWholeAndNarrow() const {
    const auto is_large = [](const prim::Instruction& each) {
      return each.As<prim::Constant>() && each.size.typical() > 1000;
    };
    return programs_.size() == 1 && Count(is_large) > 0 &&
           Count([&](const prim::Instruction& each) {
             return is_large(each) && ElementSize(each.dtype) > 1;
           }) == 0;
  }

  SessionOptions options_{.optimizer = OptimizerOptions::Best()};
  std::vector<prim::Program> programs_;
};

TEST_F(NarrowModelsTest, ADenseLayerWithScalesForItsRowsRunsOnTheDots) {
  const std::string quantizing = R"(
      %last = Const() {value = int32[]{-1}}  %most = Const() {value = float32[]{127}}
      %abs = Abs(%x)  %largest = Max(%abs, %last) {keep_dims = true}
      %scale = RealDiv(%most, %largest)  %scaled = Mul(%x, %scale)  %rounded = Round(%scaled)
      %a = Cast(%rounded) {DstT = int8}  %b = )" +
                                 Codes(DType::kInt8, {50, 40});
  for (const char* product :
       {"%p = BatchMatMulV3(%a, %b) {Tout = int32}  %sums = Cast(%p) {DstT = float32}",
        R"(%c = Cast(%a) {DstT = int32}  %d = Cast(%b) {DstT = int32}
              %p = BatchMatMulV2(%c, %d)  %sums = Cast(%p) {DstT = float32})",
        R"(%c = Cast(%a) {DstT = float32}  %d = Cast(%b) {DstT = float32}
              %sums = Einsum(%c, %d) {equation = "btd,dn->btn"})"}) {
    SCOPED_TRACE(product);
    Check(Uniform({2, 3, 50}),
          absl::StrCat(quantizing, " ", product, " %y = RealDiv(%sums, %scale)"), kExact);
    EXPECT_EQ(IntegerProducts(), 1);
    EXPECT_TRUE(IsWholeAndNarrow());
  }
}

// Each makes $1 of $0.
constexpr const char* kQuantizers[] = {
    "$1 = FakeQuantWithMinMaxVars($0, %low, %high)",
    "$1 = FakeQuantWithMinMaxArgs($0) {min = 0.0, max = 0.8, num_bits = 4, narrow_range = true}",
    "$1 = QuantizeAndDequantizeV2($0, %low, %high) {range_given = true}",
    "$1 = QuantizeAndDequantizeV4($0, %low, %high) {range_given = true, signed_input = false}",
    R"($1q = QuantizeV2($0, %low, %high) {T = qint8, mode = "SCALED"}
       $1 = Dequantize($1q, $1q:1, $1q:2) {mode = "SCALED"})",
    R"($1q = QuantizeV2($0, %low, %high) {T = quint8, mode = "MIN_FIRST"}
       $1 = Dequantize($1q, $1q:1, $1q:2) {mode = "MIN_FIRST"})",
};

std::string FakeQuantized(absl::string_view quantizer, const Shape& weights) {
  return absl::StrCat("%w = ", Const(Uniform(weights)), " ",
                      absl::Substitute(quantizer, "%x", "%a"), " ",
                      absl::Substitute(quantizer, "%w", "%b"), " ");
}

TEST_F(NarrowModelsTest, FakeQuantizedOperandsMultiplyAsCodes) {
  for (const char* quantizer : kQuantizers) {
    SCOPED_TRACE(quantizer);
    Check(Uniform({5, 70}),
          FakeQuantized(quantizer, {33, 70}) + "%y = MatMul(%a, %b) {transpose_b = true}");
    EXPECT_EQ(IntegerProducts(), 1);
    EXPECT_TRUE(IsWholeAndNarrow());
    Check(Uniform({2, 6, 7, 6}), absl::StrCat(FakeQuantized(quantizer, {3, 3, 6, 20}),
                                              "%y = Conv2D(%a, %b) {", kSame, "}"));
    EXPECT_EQ(IntegerProducts(), 1);
  }
}

TEST_F(NarrowModelsTest, NanReachesJustWhatItWouldInFloats) {
  Tensor x = Uniform({2, 6, 6, 6});
  std::fill_n(x.mutable_data<float>(), 6 * 6 * 2, std::numeric_limits<float>::quiet_NaN());
  x.mutable_data<float>()[300] = std::numeric_limits<float>::infinity();
  const std::string operands = FakeQuantized(kQuantizers[0], {3, 3, 6, 20});
  Check(x, absl::StrCat(operands, "%y = Conv2D(%a, %b) {", kSame, "}"));
  EXPECT_EQ(IntegerProducts(), 1);
  // Of a window full of NaN it makes the lowest float32, which this filter keeps finite.
  Check(x,
        absl::StrCat(
            operands,
            R"(%p = MaxPool(%a) {ksize = [1, 2, 2, 1], strides = [1, 2, 2, 1], padding = "VALID"}
      %tiny = Const() {value = float32[]{0.001}}  %c = Mul(%b, %tiny)  %y = Conv2D(%p, %c) {)",
            kSame, "}"),
        {1e-3, 1e-6});
  EXPECT_EQ(IntegerProducts(), 1);
}

TEST_F(NarrowModelsTest, OnlyTheFirstOfSeveralLayersLooksForNan) {
  Check(Uniform({3, 40}), FakeQuantized(kQuantizers[0], {40, 40}) + R"(
      %p = MatMul(%a, %b)  %r = Relu(%p)  %c = FakeQuantWithMinMaxArgs(%r) {min = 0.0, max = 6.0}
      %y = MatMul(%c, %b))");
  EXPECT_EQ(IntegerProducts(), 2);
  EXPECT_EQ(programs_[0].guards.size(), 1);
}

TEST_F(NarrowModelsTest, StrictMathLeavesFakeQuantizedOperandsFloats) {
  options_.optimizer.strict_math = true;
  Check(Uniform({5, 70}), FakeQuantized(kQuantizers[0], {70, 33}) + "%y = MatMul(%a, %b)", kExact);
  EXPECT_EQ(IntegerProducts(), 0);
}

TEST_F(NarrowModelsTest, QuantizedOpsWithMeasuredRangesCompileWhole) {
  Check(Uniform({2, 8, 8, 6}),
        absl::Substitute(R"(%w = $0  %bias = $1  %all = Const() {value = int32[4]{0, 1, 2, 3}}
      %least = Min(%x, %all)  %most = Max(%x, %all)
      %a = QuantizeV2(%x, %least, %most) {T = quint8, mode = "MIN_FIRST"}
      %b = QuantizedConv2D(%a, %w, %a:1, %a:2, %low, %high) {$2}
      %used = RequantizationRange(%b, %b:1, %b:2)
      %c = Requantize(%b, %b:1, %b:2, %used, %used:1) {out_type = quint8}
      %d = QuantizedBiasAdd(%c, %bias, %c:1, %c:2, %low, %high) {out_type = qint32}
      %e = QuantizeDownAndShrinkRange(%d, %d:1, %d:2) {out_type = quint8}
      %f = QuantizedRelu(%e, %e:1, %e:2)
      %g = QuantizedMaxPool(%f, %f:1, %f:2) {ksize = [1, 2, 2, 1], $2}
      %y = Dequantize(%g, %g:1, %g:2) {mode = "MIN_FIRST"})",
                         Codes(DType::kQUInt8, {3, 3, 6, 20}), Codes(DType::kQUInt8, {20}), kSame),
        kExact);
  EXPECT_EQ(IntegerProducts(), 1);
  EXPECT_TRUE(IsWholeAndNarrow());
}

TEST_F(NarrowModelsTest, StoredWeightsAreNotExpanded) {
  struct Product {
    Shape input;
    Shape weights;
    std::string node;
  };
  const Product products[] = {
      {{3, 1024}, {1024, 64}, "%y = MatMul(%x, %w)"},
      {{3, 1024}, {1024, 64}, R"(%y = Einsum(%x, %w) {equation = "bk,kn->nb"})"},
      {{1, 3, 3, 256}, {2, 2, 256, 64}, absl::StrCat("%y = Conv2D(%x, %w) {", kSame, "}")}};
  const std::pair<DType, std::string> decodings[] = {
      {DType::kQUInt8, R"(%w = Dequantize(%codes, %low, %high) {mode = "MIN_FIRST"})"},
      {DType::kQInt8, "%w = Dequantize(%codes, %low, %high)"},
      {DType::kInt8, R"(%c = Cast(%codes) {DstT = float32}  %d = Sub(%c, %low)
                        %step = Const() {value = float32[]{0.01}}  %w = Mul(%step, %d))"}};
  for (const auto& [input, weights, node] : products) {
    for (const auto& [dtype, decoding] : decodings) {
      SCOPED_TRACE(decoding + node);
      Check(Uniform(input),
            absl::StrCat("%codes = ", Codes(dtype, weights), " ", decoding, " ", node));
      EXPECT_TRUE(IsWholeAndNarrow());
    }
  }
  Check(Uniform(products[2].input),
        absl::Substitute(R"(%codes = $0  %u = $1  %most = Abs(%u)  %least = Neg(%most)
            %w = Dequantize(%codes, %least, %most) {mode = "SCALED", axis = 3}  $2)",
                         Codes(DType::kQInt8, products[2].weights), Const(Uniform({64})),
                         products[2].node));
  EXPECT_TRUE(IsWholeAndNarrow());
}

}  // namespace
}  // namespace planish
