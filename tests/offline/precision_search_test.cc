#include "offline/precision_search.h"

#include <map>
#include <random>

#include "graph/text/parser.h"
#include "jit/compiler.h"
#include "ops/builtin_ops.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

using enum Precision;
using Precisions = std::map<std::string, Precision>;

constexpr char kStart[] = R"(graph() {
  %x = Placeholder() {dtype = float32, shape = shape[?,128]}
  %dims = Const() {value = int32[2]{128, 128}}
  %seed = Const() {value = int32[2]{1, 2}}
  %w = StatelessRandomNormal(%dims, %seed) {dtype = float32}
)";

// A layer has an error near 0.01 in int8 and 0.0001 in int16. But each row of `touchy` has an
// offset of 12 or -12, which its weights cancel. That makes its errors about ten times as large.
constexpr char kTwoLayers[] = R"(
  %zero = Const() {value = int32[]{0}}
  %one = Const() {value = int32[]{1}}
  %large = Const() {value = float32[]{12}}
  %sums = Sum(%x, %one) {keep_dims = true}
  %signs = Sign(%sums)
  %offsets = Mul(%signs, %large)
  %shifted = AddV2(%x, %offsets)
  %means = Mean(%w, %zero)
  %centered = Sub(%w, %means)
  %touchy = MatMul(%shifted, %centered)
  %plain = MatMul(%x, %w)
  %y = AddV2(%touchy, %plain)
  return
})";

// One channel is large in every row, which calibration can undo.
constexpr char kUneven[] = R"(
  %zero = Const() {value = int32[]{0}}
  %depth = Const() {value = int32[]{128}}
  %large = Const() {value = float32[]{30}}
  %one = Const() {value = float32[]{1}}
  %scale = OneHot(%zero, %depth, %large, %one)
  %shifted = AddV2(%x, %one)
  %scaled = Mul(%shifted, %scale)
  %unscaled = RealDiv(%w, %scale)
  %y = MatMul(%scaled, %unscaled) {transpose_b = true}
  return
})";

constexpr char kLoop[] = R"(
  %zero = Const() {value = int32[]{0}}
  %first = MatMul(%x, %w)
  %loop = While(%zero, %first, %w) {cond = @cond, body = @body}
  %y = Identity(%loop:1)
  return
}
func @cond(%i: int32[], %v: float32[?,128], %w: float32[128,128]) {
  %limit = Const() {value = int32[]{3}}
  %more = Less(%i, %limit)
  return %more
}
func @body(%i: int32[], %v: float32[?,128], %w: float32[128,128]) {
  %one = Const() {value = int32[]{1}}
  %next = AddV2(%i, %one)
  %step = MatMul(%v, %w)
  return %next, %step, %w
})";

// Its generator has a seed, and moves on with each run.
constexpr char kStateful[] = R"(
  %layer = MatMul(%x, %w)
  %size = Const() {value = int32[1]{128}}
  %noise = RandomUniform(%size) {dtype = float32, seed = 1, seed2 = 2}
  %y = Mul(%layer, %noise)
  return
})";

class PrecisionSearchTest : public testing::Test {
 protected:
  // The pass would cancel the outlier against the weights.
  PrecisionSearchTest() { options_.optimizer.disabled_passes = {"fold-input-scales"}; }

  std::vector<Tensor> Draw(int64_t rows) {
    std::vector<float> values(rows * 128);
    for (float& value : values) value = std::normal_distribution<float>()(random_);
    return {Tensor::Of<float>({rows, 128}, values)};
  }

  std::unique_ptr<Session> Start() {
    ++sessions_;
    return std::make_unique<Session>(
        ParseModule(absl::StrCat(kStart, model_), BuiltinOps()).value(), options_,
        MakeJitCompiler());
  }

  PrecisionChoice Choose(std::optional<double> max_error) {
    while (runs_.size() < 8) runs_.push_back(Draw(4));
    return ChoosePrecisions({.start_session = [&] { return Start(); },
                             .selection = {{"x"}, {"y"}},
                             .runs = runs_,
                             .samples_per_run = 4,
                             .max_error = max_error,
                             .compiler = MakeJitCompiler()})
        .value();
  }

  static Precisions PrecisionsOf(const PrecisionChoice& choice) {
    Precisions precisions;
    for (const auto& layer : choice.layers) precisions[layer.name] = layer.precision;
    return precisions;
  }

  // On new inputs, with each of these numbers of rows in turn.
  std::vector<double> ErrorsOf(const PrecisionChoice& choice, const Dims& batches) {
    const std::unique_ptr<Session> exact = Start();
    choice.ApplyTo(options_.optimizer);
    const std::unique_ptr<Session> narrow = Start();
    std::vector<double> errors;
    for (const int64_t rows : batches) {
      const Tensor x = Draw(rows)[0];
      errors.push_back(MeasureError({exact->Run({{"x", x}}, {"y"}).value()},
                                    {narrow->Run({{"x", x}}, {"y"}).value()}, rows)
                           .overall);
    }
    return errors;
  }

  const char* model_ = kTwoLayers;
  SessionOptions options_{.threads = 1};
  std::vector<std::vector<Tensor>> runs_;
  int sessions_ = 0;
  std::mt19937 random_{1};
};

TEST_F(PrecisionSearchTest, NarrowsEachLayerAsFarAsTheBoundAllows) {
  EXPECT_EQ(PrecisionsOf(Choose(10)), (Precisions{{"plain", kInt8}, {"touchy", kInt8}}));
  EXPECT_EQ(PrecisionsOf(Choose(0.03)), (Precisions{{"plain", kInt8}, {"touchy", kInt16}}));
  EXPECT_EQ(PrecisionsOf(Choose(0.004)), (Precisions{{"plain", kInt16}, {"touchy", kInt16}}));
  EXPECT_EQ(PrecisionsOf(Choose(2e-4)), (Precisions{{"plain", kInt16}, {"touchy", kFloat32}}));
}

TEST_F(PrecisionSearchTest, ABoundThatOnlyFloat32MeetsGivesThat) {
  const PrecisionChoice choice = Choose(1e-9);
  EXPECT_EQ(choice.error.ceiling, 0);
  EXPECT_THAT(ErrorsOf(choice, {4}), testing::ElementsAre(0));
}

TEST_F(PrecisionSearchTest, TheBoundAndTheReportedErrorHoldOnNewInputs) {
  const PrecisionChoice choice = Choose(0.03);
  EXPECT_EQ(choice.held_out_samples, 16);
  EXPECT_LE(choice.error.ceiling, 0.03);
  EXPECT_NEAR(ErrorsOf(choice, {64})[0], choice.error.overall, 0.2 * choice.error.overall);
}

TEST_F(PrecisionSearchTest, AHeldOutSampleTakesAStepBack) {
  ASSERT_EQ(PrecisionsOf(Choose(0.012))["plain"], kInt8);
  // In int8 the largest element hides the others, each of which is under half a step.
  std::vector<float> values(size_t{4} * 128, 1);
  for (size_t i = 5; i < values.size(); i += 128) values[i] = 520;
  runs_[1] = {Tensor::Of<float>({4, 128}, values)};
  const PrecisionChoice choice = Choose(0.012);
  EXPECT_EQ(PrecisionsOf(choice)["plain"], kInt16);
  EXPECT_LE(choice.error.ceiling, 0.012);
}

TEST_F(PrecisionSearchTest, WithoutABoundSamplesCalibrateInt8) {
  model_ = kUneven;
  const PrecisionChoice choice = Choose(std::nullopt);
  ASSERT_EQ(PrecisionsOf(choice), (Precisions{{"y", kInt8}}));
  EXPECT_NEAR(choice.layers[0].calibration.means[0], 30, 20);
  const double calibrated = ErrorsOf(choice, {64})[0];
  options_.optimizer.layers.clear();
  options_.optimizer.precision = kFloat32;
  EXPECT_LT(3 * calibrated, ErrorsOf({.others = kInt8}, {64})[0]);
}

TEST_F(PrecisionSearchTest, TrialsWithoutStateShareASession) {
  Choose(0.03);
  // The other counts the costs.
  EXPECT_EQ(sessions_, 2);
}

TEST_F(PrecisionSearchTest, EachTrialStartsFromTheSameState) {
  model_ = kStateful;
  EXPECT_EQ(PrecisionsOf(Choose(0.05)), (Precisions{{"layer", kInt8}}));
}

TEST_F(PrecisionSearchTest, ALayerInALoopGainsOnEachTrip) {
  model_ = kLoop;
  for (const bool unrolls : {true, false}) {
    if (!unrolls) options_.optimizer.disabled_passes = {"unroll-loops"};
    const PrecisionChoice choice = Choose(1);
    ASSERT_EQ(PrecisionsOf(choice), (Precisions{{"first", kInt8}, {"step", kInt8}}));
    EXPECT_DOUBLE_EQ(choice.layers[0].gain, 0.75 / 4);
    EXPECT_DOUBLE_EQ(choice.layers[1].gain, 0.75 * 3 / 4);
  }
}

// From the fourth shape on, the loop is not unrolled.
TEST_F(PrecisionSearchTest, ALayerKeepsItsNameInEveryPlan) {
  model_ = kLoop;
  EXPECT_THAT(ErrorsOf({.layers = {{"step", kInt8}}}, {1, 2, 3, 4, 5}),
              testing::Each(testing::Gt(1e-3)));
}

}  // namespace
}  // namespace planish
