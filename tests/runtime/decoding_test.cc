// Decoders whose caches grow along an inner axis: their answers, and how often they are compiled.

#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "graph/text/parser.h"
#include "ops/builtin_ops.h"
#include "runtime/session.h"
#include "tests/runtime/counting_compiler.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

constexpr int64_t kHeads = 2;
constexpr int64_t kDepth = 8;
constexpr int64_t kWidth = kHeads * kDepth;

// From %x, a float32[tokens,16], and %past. The weights add up a row, the keys are those sums, and
// the values their negatives. %y is the sum of all keys so far less that of all values, and %top
// takes an op that is not compiled.
std::string Step() {
  return absl::Substitute(R"(
    %w = Const() {value = float32[16,16]{$0}}
    %c0 = Const() {value = int32[]{0}}
    %c1 = Const() {value = int32[]{1}}
    %c2 = Const() {value = int32[]{2}}
    %c8 = Const() {value = int32[]{8}}
    %all = Const() {value = int32[2]{0, 1}}
    %swap = Const() {value = int32[3]{1, 0, 2}}
    %zero = Const() {value = float32[]{0}}
    %message = Const() {value = string[]{"x is negative"}}
    %signs = GreaterEqual(%x, %zero)
    %ok = All(%signs, %all)
    %check = Assert(%ok, %message)
    %sums = MatMul(%x, %w) after(%check)
    %dims = Shape(%x)
    %tokens = GatherV2(%dims, %c0, %c0)
    %target = Pack(%tokens, %c2, %c8)
    %split = Reshape(%sums, %target)
    %k = Transpose(%split, %swap)
    %v = Neg(%k)
    %old = Unpack(%past) {num = 2}
    %keys = ConcatV2(%old, %k, %c1)
    %values = ConcatV2(%old:1, %v, %c1)
    %present = Pack(%keys, %values)
    %both = Sub(%keys, %values)
    %y = Sum(%both, %c1)
    %top = ArgMax(%y, %c1) {output_type = int32})",
                          absl::StrJoin(std::vector<int>(kWidth * kWidth, 1), ","));
}

Tensor Filled(const Shape& shape, float value) {
  return Tensor::Of<float>(shape, std::vector<float>(shape.num_elements(), value));
}

// After `time` tokens of ones.
Tensor Cache(int64_t time) {
  Tensor cache = Filled({2, kHeads, time, kDepth}, -kWidth);
  std::fill_n(cache.mutable_data<float>(), cache.size() / 2, kWidth);
  return cache;
}

class DecodingTest : public testing::Test {
 protected:
  void Load(const std::string& text) {
    session_.emplace(ParseModule(text, BuiltinOps()).value(), SessionOptions{.threads = 2},
                     std::make_unique<CountingCompiler>(counts_));
  }

  void LoadStep() {
    Load(R"(graph() {
      %x = Placeholder() {dtype = float32, shape = shape[?,16]}
      %past = Placeholder() {dtype = float32, shape = shape[2,2,?,8]})" +
         Step() + " return }");
  }

  void CheckStep(int64_t time, int64_t tokens, const std::string& third_fetch) {
    ASSERT_OK_AND_ASSIGN(const std::vector<Tensor> results,
                         session_->Run({{"x", Filled({tokens, kWidth}, 1)}, {"past", Cache(time)}},
                                       {"present", "y", third_fetch}));
    EXPECT_EQ(results[0], Cache(time + tokens));
    EXPECT_EQ(results[1], Filled({kHeads, kDepth}, 2.0F * kWidth * (time + tokens)));
  }

  // The first few shapes, and then many more.
  void ExpectNoFurtherCompiling(int first, int all, absl::FunctionRef<void(int)> run) {
    for (int i = 1; i <= first; ++i) run(i);
    const CompileCounts before = counts_;
    for (int i = first + 1; i <= all; ++i) run(i);
    EXPECT_EQ(counts_.exact, before.exact);
    EXPECT_EQ(counts_.free, before.free);
  }

  CompileCounts counts_;
  std::optional<Session> session_;
};

TEST_F(DecodingTest, PromptsWithAnEmptyCacheAndLaterStepsEachGetFreeCode) {
  LoadStep();
  ExpectNoFurtherCompiling(3, 40, [&](int prompt) {
    CheckStep(0, prompt, "y");
    for (int step = 0; step < 3; ++step) CheckStep(prompt + step, 1, "y");
  });
  EXPECT_EQ(counts_.free, 2);
}

TEST_F(DecodingTest, AnOpThatIsNotCompiledLeavesTheRestOnFreeCode) {
  LoadStep();
  ExpectNoFurtherCompiling(6, 40, [&](int time) { CheckStep(time, 1 + time * time % 7, "top"); });
  EXPECT_GT(counts_.free, 0);
  EXPECT_ERROR(
      session_->Run({{"x", Filled({9, kWidth}, -1)}, {"past", Cache(3)}}, {"present", "y", "top"}),
      "x is negative");
}

TEST_F(DecodingTest, ALoopIsCompiledOnceForAllItsStepsAndPrompts) {
  Load(R"(graph() {
      %start = Placeholder() {dtype = float32, shape = shape[2,2,?,8]}
      %token = Placeholder() {dtype = float32, shape = shape[?,16]}
      %zero = Const() {value = int32[]{0}}
      %loop = While(%zero, %token, %start) {cond = @more, body = @step}
      return
    }
    func @more(%i: int32[], %x: float32[*], %past: float32[*]) {
      %steps = Const() {value = int32[]{2}}
      %less = Less(%i, %steps)
      return %less
    }
    func @step(%i: int32[], %x: float32[*], %past: float32[*]) {)" +
       Step() + R"(
      %none = Sum(%top, %c0)
      %j = AddV2(%i, %none)
      %next = AddV2(%j, %c1)
      %squared = Square(%x)
      return %next, %squared, %present
    })");
  ExpectNoFurtherCompiling(5, 40, [&](int prompt) {
    ASSERT_OK_AND_ASSIGN(
        const std::vector<Tensor> results,
        session_->Run({{"start", Cache(prompt)}, {"token", Filled({1, kWidth}, 1)}}, {"loop:2"}));
    EXPECT_EQ(results[0], Cache(prompt + 2));
  });
  EXPECT_GT(counts_.free, 0);
}

TEST_F(DecodingTest, ARegionThatNeedsConstantSizesIsStillCompiledForEachShape) {
  Load(absl::Substitute(R"(graph() {
      %x = Placeholder() {dtype = float32, shape = shape[1,?,1,16]}
      %w = Const() {value = float32[2,1,16,8]{$0}}
      %y = Conv2D(%x, %w) {strides = [1, 2, 1, 1], padding = "VALID"}
      %axis = Const() {value = int32[]{3}}
      %top = ArgMax(%y, %axis)
      return
    })",
                        absl::StrJoin(std::vector<int>(kWidth * kWidth, 1), ",")));
  for (int64_t height = 1; height <= 20; ++height) {
    const int before = counts_.exact;
    ASSERT_OK_AND_ASSIGN(
        const std::vector<Tensor> results,
        session_->Run({{"x", Filled({1, 2 * height, 1, kWidth}, 1)}}, {"y", "top"}));
    EXPECT_EQ(results[0], Filled({1, height, 1, 8}, 2 * kWidth));
    EXPECT_GT(counts_.exact, before) << height;
  }
}

}  // namespace
}  // namespace planish
