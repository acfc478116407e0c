// Random graphs give the same values as written, optimized, compiled and exported.
//
// PLANISH_RANDOM_GRAPHS sets how many are tried, and PLANISH_FIRST_SEED which: pass them with
// --test_env.

#include <cstdlib>
#include <map>
#include <random>
#include <set>

#include "absl/strings/numbers.h"
#include "graph/text/parser.h"
#include "graph/text/printer.h"
#include "ops/builtin_ops.h"
#include "passes/rewrite/rewriter.h"
#include "tests/jit/harness.h"
#include "tests/random/random_convolution.h"
#include "tests/random/shrinker.h"
#include "tests/support/status_matchers.h"

namespace planish::random_graphs {
namespace {

// Compiling takes far longer than all the rest.
constexpr uint32_t kCompiledShare = 8;

uint32_t Setting(const char* name, uint32_t otherwise) {
  uint32_t number = 0;
  const char* text = std::getenv(name);
  return text != nullptr && absl::SimpleAtoi(text, &number) ? number : otherwise;
}

// A step adds some 20 nodes. Most mistakes show in a small graph, which is quick to try.
int StepsFor(uint32_t seed) { return seed % 13 == 0 ? 20 : 2 + static_cast<int>(seed % 13) / 3; }

std::vector<Experiment> ExperimentsFor(uint32_t seed) {
  static const std::vector<jit::Target> targets = RunnableTargets();
  const RandomGraph graph = MakeRandomGraph(seed, StepsFor(seed));
  std::vector<Experiment> experiments;
  for (const bool is_strict : {true, false}) {
    if (!is_strict && graph.has_special_constants) continue;
    // The second run finds the first one's leftovers in its memory, and in its variables.
    Experiment plain{graph.model.Clone(),
                     graph.fetches,
                     {graph.feeds, is_strict ? graph.special_feeds : graph.feeds},
                     {.do_function_inlining = seed % 5 != 0, .strict_math = is_strict},
                     targets[seed / kCompiledShare % targets.size()]};
    if (is_strict) plain.feeds.push_back(graph.resized_feeds);
    if (seed % kCompiledShare == (is_strict ? 0 : 1)) {
      plain.options.global_jit_level = seed % 3 == 0 ? JitLevel::kOn1 : JitLevel::kOn2;
    }
    if (graph.has_special_constants || is_strict == (seed % 2 == 0))
      experiments.emplace_back(plain.Clone()).exports = true;
    experiments.push_back(std::move(plain));
  }
  return experiments;
}

TEST(RandomGraphTest, OptimizingChangesNoResult) {
  const uint32_t first = Setting("PLANISH_FIRST_SEED", 0);
  const uint32_t count = Setting("PLANISH_RANDOM_GRAPHS", 1000);
  int failures = 0;
  for (uint32_t seed = first; seed < first + count && failures < 3; ++seed) {
    std::vector<Experiment> experiments = ExperimentsFor(seed);
    Experiment first_run = experiments[0].Clone();
    first_run.feeds.resize(1);
    std::vector<std::string> names;
    names.reserve(first_run.fetches.size());
    for (const Fetch& fetch : first_run.fetches) names.push_back(fetch.name);
    ASSERT_OK(ReferenceValues(first_run, names)) << "seed " << seed << " tests nothing";
    for (Experiment& experiment : experiments) {
      if (!FindMismatch(experiment)) continue;
      const OptimizerOptions options = experiment.options;
      ADD_FAILURE() << "seed " << seed << (options.strict_math ? ", strict" : "")
                    << (experiment.exports ? ", exported" : "") << ", JIT level "
                    << static_cast<int>(options.jit_level()) << ": "
                    << Report(Shrink(std::move(experiment)));
      ++failures;
      break;
    }
  }
}

// Dimensions of equal size stay equal. `changed` lists the sizes that get others.
Feeds Resized(const Feeds& feeds, const std::set<int64_t>& changed, std::mt19937& random) {
  constexpr int64_t kSizes[] = {0, 1, 1, 2, 3, 4, 5, 11, 12, 13, 16, 17, 31, 33, 48, 50, 193, 257};
  std::map<int64_t, int64_t> sizes;
  for (const int64_t size : changed) sizes[size] = kSizes[random() % std::size(kSizes)];
  Feeds resized;
  for (const auto& [name, tensor] : feeds) {
    Dims dims = tensor.shape().dims();
    for (int64_t& dim : dims) dim = sizes.contains(dim) ? sizes[dim] : dim;
    if (Product(dims) > 5000) return feeds;
    std::vector<float> values(Product(dims));
    for (float& value : values) value = static_cast<float>(random() % 7) - 3;
    resized.emplace_back(name, Tensor::Of<float>(Shape(dims), values));
  }
  return resized;
}

TEST(RandomGraphTest, OneSessionServesManySizes) {
  constexpr uint32_t kGraphsPerOpenGraph = 8;
  constexpr int kRounds = 24;
  const std::vector<jit::Target> targets = RunnableTargets();
  const uint32_t first = Setting("PLANISH_FIRST_SEED", 0);
  const uint32_t count = Setting("PLANISH_RANDOM_GRAPHS", 1000) / kGraphsPerOpenGraph;
  const int free_before = FreeProgramsChecked();
  for (uint32_t seed = first; seed < first + count; ++seed) {
    RandomGraph graph = MakeOpenGraph(seed, 1 + static_cast<int>(seed % 4));
    Experiment experiment{std::move(graph.model),
                          graph.fetches,
                          {},
                          {.global_jit_level = seed % 5 == 0 ? JitLevel::kOn1 : JitLevel::kOn2},
                          targets[seed % targets.size()]};
    std::vector<std::string> names;
    names.reserve(graph.fetches.size());
    for (const Fetch& fetch : graph.fetches) names.push_back(fetch.name);
    std::mt19937 random(seed);
    std::set<int64_t> changed;
    for (const auto& [name, tensor] : graph.feeds) {
      for (const int64_t dim : tensor.shape().dims()) {
        if (dim > 1 && changed.size() < 2 && random() % 2 == 0) changed.insert(dim);
      }
    }
    std::vector<Feeds> accepted;
    for (int round = 0; round < kRounds; ++round) {
      experiment.feeds = {Resized(graph.feeds, changed, random)};
      const absl::StatusOr<std::vector<Tensor>> values = ReferenceValues(experiment, names);
      // Larger sums are not exact, and would magnify the rounding of others.
      const auto is_tame = [](const Tensor& tensor) {
        return std::ranges::all_of(tensor.values<float>(),
                                   [](float value) { return std::abs(value) < 256; });
      };
      if (values.ok() && std::ranges::all_of(*values, is_tame))
        accepted.push_back(experiment.feeds[0]);
    }
    experiment.feeds = std::move(accepted);
    if (experiment.feeds.empty()) continue;
    EXPECT_EQ(FindMismatch(experiment), std::nullopt)
        << "seed " << seed << "\n"
        << PrintModule(experiment.model.module, {.max_elements = 8});
  }
  EXPECT_GE(FreeProgramsChecked() - free_before, count / 4);
}

TEST(RandomGraphTest, EachOutputOfAConvolutionDependsOnItsWindowAlone) {
  using Algorithm = RandomConvolution::Algorithm;
  using Image = RandomConvolution::Image;
  constexpr uint32_t kGraphsPerConvolution = 10;
  constexpr uint32_t kSeedsForEveryKind = 48;
  const std::vector<jit::Target> targets = RunnableTargets();
  const uint32_t first = Setting("PLANISH_FIRST_SEED", 0);
  const uint32_t count =
      std::max(Setting("PLANISH_RANDOM_GRAPHS", 1000) / kGraphsPerConvolution, kSeedsForEveryKind);
  std::set<std::pair<Algorithm, Image>> tried;
  for (uint32_t seed = first; seed < first + count; ++seed) {
    const RandomConvolution convolution(seed);
    tried.emplace(convolution.algorithm(), convolution.image_kind());
    EXPECT_EQ(convolution.FindMismatch(targets[seed / 7 % targets.size()]), std::nullopt)
        << "seed " << seed;
  }
  // Each of the three algorithms has met each kind of image.
  EXPECT_EQ(tried.size(), 3 * static_cast<size_t>(Image::kCount));
}

TEST(RandomGraphTest, CastsThatLlvmWouldCancelStillFlushADenormal) {
  ASSERT_OK_AND_ASSIGN(Module module, ParseModule(R"(graph() {
    %x = Placeholder() {dtype = float32, shape = shape[2]}
    %wide = Cast(%x) {DstT = float64}
    %y = Cast(%wide) {DstT = float32}
    return
  })",
                                                  BuiltinOps()));
  const Experiment experiment{{std::move(module)},
                              {{"y:0", true}},
                              {{{"x", Tensor::Vector<float>({1, 1e-40F})}}},
                              {.global_jit_level = JitLevel::kOn2, .strict_math = true},
                              RunnableTargets()[0]};
  EXPECT_EQ(FindMismatch(experiment), std::nullopt);
}

TEST(RandomGraphTest, FindsAWrongPassAndShrinksItsGraph) {
  const auto drop_relus = [](Module& module, PassContext& context) {
    const auto drop = [](Node& root, Rewrite& /*rewrite*/) { return ValueList{root.input(0)}; };
    return ApplyRules(module, context, {{"dropped", {"Relu"}, drop}});
  };
  for (uint32_t seed = 2;; ++seed) {
    ASSERT_LT(seed, 500);
    Experiment experiment = std::move(ExperimentsFor(seed).back());
    experiment.extensions.passes = {{"drop-relus", true, drop_relus, Rounding::kExact}};
    if (!FindMismatch(experiment) || experiment.model.module.main.num_operations() < 50) continue;
    const Experiment small = Shrink(std::move(experiment));
    EXPECT_LE(small.model.module.CountNodes(), 8) << Report(small);
    EXPECT_THAT(Report(small), testing::HasSubstr("= Relu(%"));
    break;
  }
}

}  // namespace

}  // namespace planish::random_graphs
