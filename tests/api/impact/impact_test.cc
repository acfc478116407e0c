#include "api/impact/impact.h"

#include "api/impact/advice.h"
#include "api/impact/contrast.h"
#include "api/impact/impact_json.h"
#include "formats/tensorflow/config.h"
#include "graph/text/parser.h"
#include "ops/builtin_ops.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

constexpr char kTwins[] = "%a = Tanh(%x)  %b = Tanh(%x)  %y = Atan2(%a, %b)";

Workload WorkloadOf(const std::string& body, const std::vector<std::string>& fetches = {"y"},
                    const Tensor& x = Tensor::Vector<float>({1, 2})) {
  const std::string text = "graph() { %x = Placeholder() {dtype = float32} " + body + " return }";
  return MakeWorkload({ParseModule(text, BuiltinOps()).value()}, {.fetches = fetches}, {{"x", x}},
                      MissingValues::kFail, {})
      .value();
}

Recipe OnOneThread(const OptimizerOptions& optimizer = OptimizerOptions::Best()) {
  return {{.optimizer = optimizer, .threads = 1}};
}

// Needs no clock: `microseconds` says how long a run takes, give or take the factor `spread`.
Timer Pretend(const std::function<double(const Configuration&)>& microseconds,
              double spread = 1.01) {
  return [=](const Configuration& before, const Configuration& after) {
    const double after_us = microseconds(after);
    const double ratio = after_us / microseconds(before);
    return Comparison{after_us, ratio, ratio / spread, ratio * spread, 10};
  };
}

double ByNodes(const Configuration& run) { return static_cast<double>(run.costs().nodes); }
double AllAlike(const Configuration& /*run*/) { return 100; }

bool Ran(const Configuration& run, const std::string& pass) {
  return run.log().active_passes.contains(pass);
}

double SlowedByCse(const Configuration& run) {
  return (Ran(run, "cse") ? 100 : 80) * (Ran(run, "cluster") ? 1 : 2);
}

// The profile is of real runs, so a test brings its own.
Advice AdviceOn(Impact impact, const Profile& profile = {},
                Dialect dialect = Dialect::kCommandLine) {
  impact.profile = profile;
  return Advise(impact, dialect);
}

TEST(ImpactTest, OnlyThePassWithWorkIsMeasured) {
  double last_share = 0;
  ASSERT_OK_AND_ASSIGN(const Impact impact,
                       MeasureImpact(WorkloadOf(kTwins), OnOneThread({}), Pretend(ByNodes),
                                     [&](const std::string&, double share) {
                                       EXPECT_GE(share, std::exchange(last_share, share));
                                     }));
  for (const auto& [rows, change] : {std::pair(&impact.added, -1), {&impact.left_out, 1}}) {
    for (const ImpactRow& row : *rows) {
      EXPECT_EQ(row.latency.has_value(), row.name == "cse") << row.name;
      if (row.latency) EXPECT_EQ(row.costs.nodes, rows->front().costs.nodes + change);
      EXPECT_EQ(row.output_change, 0);
    }
  }
  EXPECT_TRUE(impact.precisions.empty());
  EXPECT_GT(last_share, 0.9);
  EXPECT_EQ(impact.jit_levels[0].costs.compile_ms, 0);
  EXPECT_GT(impact.jit_levels[1].costs.compile_ms, 0);
  ASSERT_OK_AND_ASSIGN(const SessionOptions advised, ParseConfig(ConfigOf(impact)));
  EXPECT_EQ(advised.optimizer.jit_level(), impact.best.options.jit_level());
  EXPECT_EQ(advised.threads, 1);
}

TEST(ImpactTest, AUsersPassHasRowsLikeAnyOther) {
  const auto drop_negs = [](Module& module, PassContext&) {
    bool changed = false;
    for (Node* node : module.main.Operations()) {
      if (!node->Is("Neg") || node->output()->uses().empty()) continue;
      node->output()->ReplaceAllUsesWith(node->input(0));
      changed = true;
    }
    return changed;
  };
  Recipe recipe = OnOneThread({});
  recipe.passes = {{"drop-negs", true, drop_negs}};
  ASSERT_OK_AND_ASSIGN(const Impact impact, MeasureImpact(WorkloadOf("%n = Neg(%x) %y = Tanh(%n)"),
                                                          recipe, Pretend(ByNodes)));
  const auto added = std::ranges::find(impact.added, "drop-negs", &ImpactRow::name);
  const auto left_out = std::ranges::find(impact.left_out, "drop-negs", &ImpactRow::name);
  ASSERT_TRUE(added != impact.added.end() && left_out != impact.left_out.end());
  EXPECT_EQ(added->latency.value_or(Comparison()).verdict(), Verdict::kFaster);
  EXPECT_FLOAT_EQ(added->output_change, 2);
  EXPECT_EQ(left_out->latency.value_or(Comparison()).verdict(), Verdict::kSlower);
  EXPECT_EQ(left_out->output_change, 0);
}

// In int8 the ones are under half a step, so each sum is 16,000 and not 16,016.
TEST(ImpactTest, MeasuresTheErrorOfEachPrecision) {
  std::vector<float> x(128, 1000);
  std::fill_n(x.begin(), 64, 1);
  const Workload workload = WorkloadOf(R"(%ones = Const() {value = float32[128,256]{0.25}}
                                          %y = MatMul(%x, %ones)
                                          %dims = Shape(%y)
                                          %noise = RandomUniform(%dims) {dtype = float32})",
                                       {"y", "noise"}, Tensor::Of<float>({1, 128}, x));
  Recipe recipe = OnOneThread();
  ASSERT_OK_AND_ASSIGN(const Impact impact, MeasureImpact(workload, recipe, Pretend(AllAlike)));
  ASSERT_FALSE(impact.precisions.empty());
  EXPECT_EQ(impact.precisions.back().precision, Precision::kInt8);
  EXPECT_NEAR(impact.precisions.back().error, 16.0 / 16016, 1e-6);
  recipe.options.optimizer.strict_math = true;
  EXPECT_TRUE(MeasureImpact(workload, recipe, Pretend(AllAlike))->precisions.empty());
}

TEST(AdviceTest, KeepsTheDefaultsIfNothingGains) {
  const Impact impact = *MeasureImpact(WorkloadOf(kTwins), OnOneThread(), Pretend(AllAlike));
  const Advice advice = AdviceOn(impact);
  EXPECT_STREQ(advice.verdict, "keep");
  EXPECT_THAT(advice.summary, StartsWith("Keep the defaults"));
  EXPECT_THAT(advice.findings, IsEmpty());
  EXPECT_EQ(impact.best.options.jit_level(), JitLevel::kOn2);
}

TEST(AdviceTest, NoiseChangesNothingAndIsInconclusive) {
  const Impact impact =
      *MeasureImpact(WorkloadOf(kTwins), OnOneThread(), Pretend(SlowedByCse, 1.5));
  EXPECT_STREQ(AdviceOn(impact).verdict, "inconclusive");
  EXPECT_THAT(impact.best.passes_to_disable, IsEmpty());
  EXPECT_EQ(impact.best.options.jit_level(), JitLevel::kOn2);
}

TEST(AdviceTest, NamesAPassThatCostsTime) {
  const Impact impact = *MeasureImpact(WorkloadOf(kTwins), OnOneThread(), Pretend(SlowedByCse));
  const Advice advice = AdviceOn(impact);
  EXPECT_STREQ(advice.verdict, "change");
  EXPECT_THAT(advice.timing, StartsWith("A run takes 100 us on 1 thread, against 160 us"));
  ASSERT_EQ(advice.findings.size(), 1);
  EXPECT_EQ(advice.findings[0].problem, "The pass cse costs 20 us (20% of a run).");
  EXPECT_EQ(advice.findings[0].remedy, "Use --disable-pass cse.");
  EXPECT_EQ(AdviceOn(impact, {}, Dialect::kPython).findings[0].remedy,
            R"(Use disable_passes="cse".)");
  EXPECT_THAT(impact.best.passes_to_disable, ElementsAre("cse"));
  EXPECT_DOUBLE_EQ(impact.best.latency.after_us, 80);
}

TEST(AdviceTest, AGainThatDoesNotRepeatIsNoAdvice) {
  bool is_confirming = false;
  const Timer timer =
      Pretend([&](const Configuration& run) { return is_confirming ? 100 : SlowedByCse(run); });
  const Impact impact = *MeasureImpact(
      WorkloadOf(kTwins), OnOneThread(), timer,
      [&](const std::string& next, double) { is_confirming = next == "the best options"; });
  EXPECT_STREQ(AdviceOn(impact).verdict, "inconclusive");
  EXPECT_THAT(impact.best.changes, IsEmpty());
}

TEST(AdviceTest, TurnsOnWhatTheUserTurnedOff) {
  const Timer timer = Pretend([](const Configuration& run) {
    return (Ran(run, "cse") ? 90 : 100) * (Ran(run, "cluster") ? 1 : 2);
  });
  const Impact impact =
      *MeasureImpact(WorkloadOf(kTwins), OnOneThread({.disabled_passes = {"cse"}}), timer);
  EXPECT_THAT(
      AdviceOn(impact).findings,
      ElementsAre(Field(&Finding::remedy, "Use --jit ON_1."),
                  Field(&Finding::problem, "Switching passes off costs 10 us (5.0% of a run).")));
}

TEST(AdviceTest, RaisesTheCapForAFoldThatPays) {
  const Workload workload = WorkloadOf(R"(%w = Const() {value = float32[2,2]{1, 2, 3, 4}}
                                          %v = MatMul(%w, %w)  %y = Mul(%x, %v))");
  const auto advice = AdviceOn(
      *MeasureImpact(workload, OnOneThread({.max_folded_constant_in_bytes = 8}), Pretend(ByNodes)));
  EXPECT_THAT(
      advice.findings,
      ElementsAre(AllOf(Field(&Finding::problem, HasSubstr("1 constant over the folding cap")),
                        Field(&Finding::remedy, "Use --max-folded-constant-bytes 16."))));
}

TEST(AdviceTest, NamesAnOpThatEndsACluster) {
  const Workload workload =
      WorkloadOf("%a = Tanh(%x)  %b = Erf(%a) {_XlaCompile = false}  %y = Tanh(%b)");
  const Impact impact = *MeasureImpact(workload, OnOneThread(), Pretend(AllAlike));
  const auto with_erf = [&](double nanoseconds) {
    Profile profile = impact.profile;
    for (auto& [kernel, totals] : profile.kernels)
      totals.nanoseconds = kernel.op == "Erf" ? nanoseconds : kernel.path[0] == "y" ? 60 : 0;
    return AdviceOn(impact, profile).findings;
  };
  EXPECT_THAT(
      with_erf(40),
      ElementsAre(Field(&Finding::problem,
                        "Erf stays out of clusters and takes 40 us (40% of a run), in 'b': it is "
                        "marked _XlaCompile=false.")));
  EXPECT_THAT(with_erf(1), IsEmpty());
}

TEST(AdviceTest, OffersTheMostExactPrecisionThatPaysAndAtMostFiveFindings) {
  const auto gain = [](double ratio) { return Comparison{1, ratio, ratio - 0.01, ratio + 0.01}; };
  Impact impact{.overall = {.after_us = 1000}};
  impact.precisions = {{Precision::kInt16, 1e-4, gain(0.99)},
                       {Precision::kBFloat16, 5e-3, gain(0.6)},
                       {Precision::kInt8, 4e-2, gain(0.3)}};
  for (const char* pass : {"a", "b", "c", "d", "e", "f"})
    impact.best.changes.push_back({DisablePass(pass), gain(0.9)});
  const Advice advice = AdviceOn(impact);
  ASSERT_EQ(advice.findings.size(), 5);
  EXPECT_THAT(advice.findings[0].problem, HasSubstr("costs 400 us (40% of a run)"));
  EXPECT_THAT(advice.findings[0].remedy,
              AllOf(HasSubstr("--precision bfloat16"), HasSubstr("0.005")));
  EXPECT_EQ(advice.findings[4].value, "d");
}

TEST(AdviceTest, WarnsOfABusyMachine) {
  EXPECT_THAT(AdviceOn({.overall = {.wait_share = 0.05}}).warnings, IsEmpty());
  EXPECT_THAT(AdviceOn({.overall = {.wait_share = 0.5}}).warnings,
              ElementsAre(HasSubstr("waited for a CPU 50% of the time")));
}

Contrast ContrastOf(const Workload& before, const Workload& after, const Timer& timer) {
  return MeasureContrast({before, OnOneThread({})}, {after, OnOneThread({})}, timer, Dialect::kCpp)
      .value();
}

// For x = (1, 2), x + x is (2, 4) and x * x is (1, 4).
TEST(ContrastTest, ComparesTimeOpsAndOutputs) {
  const std::string rest = " %dims = Shape(%x)  %noise = RandomUniform(%dims) {dtype = float32}";
  const Contrast contrast =
      ContrastOf(WorkloadOf("%y = AddV2(%x, %x) %old = Neg(%x)" + rest, {"noise", "y", "old"}),
                 WorkloadOf("%y = Mul(%x, %x)" + rest, {"y", "noise"}), Pretend(ByNodes));
  EXPECT_THAT(contrast.Summary(), AllOf(StartsWith("Faster"), HasSubstr("up to 0.25")));
  ASSERT_EQ(contrast.outputs.size(), 2);
  EXPECT_EQ(contrast.outputs[0].change, 0.25);
  EXPECT_NEAR(contrast.outputs[0].error.value_or(0), 1 / std::sqrt(20), 1e-6);
  EXPECT_EQ(contrast.outputs[1].change, std::nullopt);
  EXPECT_THAT(contrast.warnings, ElementsAre(HasSubstr("'old'")));
  const auto neg = std::ranges::find(contrast.ops, "Neg", &Contrast::Op::name);
  ASSERT_NE(neg, contrast.ops.end());
  EXPECT_EQ(neg->before.nodes, 1);
  EXPECT_EQ(neg->after.nodes, 0);
}

TEST(ContrastTest, EachSidePaysForItsOwnPackedWeights) {
  const Workload workload =
      WorkloadOf("%w = Const() {value = float32[128,256]{0.25}}  %y = MatMul(%x, %w)", {"y"},
                 Tensor::Of<float>({1, 128}, std::vector<float>(128, 1)));
  const Contestant side{workload, OnOneThread()};
  const Contrast contrast = *MeasureContrast(side, side, Pretend(AllAlike), Dialect::kCpp);
  constexpr int64_t kWeightBytes = sizeof(float) * 128 * 256;
  EXPECT_GE(contrast.before.costs.peak_bytes, 2 * kWeightBytes);
  EXPECT_GE(contrast.after.costs.peak_bytes, 2 * kWeightBytes);
}

TEST(ContrastTest, OutputsOfAnotherShapeDiffer) {
  const Contrast contrast = ContrastOf(WorkloadOf("%y = Neg(%x)"),
                                       WorkloadOf("%z = Pack(%x, %x)", {"z"}), Pretend(AllAlike));
  EXPECT_THAT(contrast.Summary(), AllOf(StartsWith("No difference"), HasSubstr("outputs differ.")));
}

TEST(ContrastTest, ADifferenceThatNewSessionsLackIsInconclusive) {
  const Workload workload = WorkloadOf(kTwins);
  double ratio = 0.7;
  const Timer timer = [&](const Configuration&, const Configuration&) {
    ratio += 0.15;
    return Comparison{1, ratio, ratio - 0.01, ratio + 0.01, 10};
  };
  EXPECT_THAT(ContrastOf(workload, workload, timer).Summary(),
              AllOf(StartsWith("Inconclusive"), HasSubstr("-16.0% to +1.0%")));
}

}  // namespace
}  // namespace planish
