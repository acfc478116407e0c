#include "api/impact/impact.h"

#include <random>

#include "api/impact/impact_json.h"
#include "formats/tensorflow/config.h"
#include "graph/text/parser.h"
#include "ops/builtin_ops.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

// Times that drift, with noise and outliers, of which the second take `ratio` times as long.
Comparison CompareSimulated(double ratio, double noise, std::mt19937& random) {
  double level = 100;
  const auto sample = [&](double factor) {
    level *= 1.003;
    const double outlier = random() % 50 == 0 ? 3 : 1;
    return level * factor * outlier * std::lognormal_distribution(0.0, noise)(random);
  };
  return CompareTimes([&] { return sample(1); }, [&] { return sample(ratio); }, 0).value();
}

TEST(ComparisonTest, NoiseIsNoDifference) {
  std::mt19937 random(1);
  int covered = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    const Comparison comparison = CompareSimulated(1, 0.2, random);
    const bool covers = comparison.low <= 1 && 1 <= comparison.high;
    if (covers) EXPECT_EQ(comparison.verdict, Verdict::kNoDifference);
    covered += covers ? 1 : 0;
  }
  EXPECT_GE(covered, 990);
}

TEST(ComparisonTest, FindsARealDifference) {
  std::mt19937 random(1);
  EXPECT_EQ(CompareSimulated(0.2, 0.02, random).verdict, Verdict::kFaster);
  const Comparison slower = CompareSimulated(5, 0.02, random);
  EXPECT_EQ(slower.verdict, Verdict::kSlower);
  EXPECT_NEAR(slower.ratio, 5, 0.2);
}

TEST(ComparisonTest, ASteadyDifferenceBelowTheFloorIsNone) {
  EXPECT_EQ(CompareTimes([] { return 100.0; }, [] { return 101.0; }, 0)->verdict,
            Verdict::kNoDifference);
}

// Which pass is credited with time is for bench/impact_benchmark.cc to show.
TEST(ImpactTest, OnlyThePassWithWorkIsMeasured) {
  const Workload workload{{ParseModule(R"(graph() {
                             %x = Placeholder() {dtype = float32}
                             %a = Tanh(%x)  %b = Tanh(%x)  %y = Atan2(%a, %b)
                             return
                           })",
                                       BuiltinOps())
                               .value()},
                          {{"x"}, {"y"}},
                          {Tensor::Vector<float>({1, 2})}};
  double last_share = 0;
  ASSERT_OK_AND_ASSIGN(const Impact impact,
                       MeasureImpact(workload, {.optimizer = {}, .threads = 1}, 0,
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

// In int8 the ones are under half a step, so each sum is 16,000 and not 16,016.
TEST(ImpactTest, MeasuresTheErrorOfEachPrecision) {
  std::vector<float> x(128, 1000);
  std::fill_n(x.begin(), 64, 1);
  const Workload workload{{ParseModule(R"(graph() {
                             %x = Placeholder() {dtype = float32}
                             %ones = Const() {value = float32[128,256]{0.25}}
                             %y = MatMul(%x, %ones)
                             %dims = Shape(%y)
                             %noise = RandomUniform(%dims) {dtype = float32}
                             return
                           })",
                                       BuiltinOps())
                               .value()},
                          {{"x"}, {"y", "noise"}},
                          {Tensor::Of<float>({1, 128}, x)}};
  SessionOptions options{.threads = 1};
  ASSERT_OK_AND_ASSIGN(const Impact impact, MeasureImpact(workload, options, 0));
  ASSERT_FALSE(impact.precisions.empty());
  EXPECT_EQ(impact.precisions.back().precision, Precision::kInt8);
  EXPECT_NEAR(impact.precisions.back().error, 16.0 / 16016, 1e-6);
  options.optimizer.strict_math = true;
  EXPECT_TRUE(MeasureImpact(workload, options, 0)->precisions.empty());
}

}  // namespace
}  // namespace planish
