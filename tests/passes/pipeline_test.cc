#include "passes/pipeline.h"

#include <algorithm>
#include <utility>

#include "absl/strings/substitute.h"
#include "passes/pass_list.h"
#include "tests/passes/harness.h"

namespace planish {
namespace {

using testing::ElementsAre;
using Names = std::vector<std::string>;

class PipelineTest : public PassTest {
 protected:
  void ForSession(const Selection& selection) {
    Use([selection](Module& module, const PipelineContext& context) {
      return OptimizeForSession(module, selection, context);
    });
  }
  void ForExport(const Selection& selection) {
    Use([selection](Module& module, const PipelineContext& context) {
      return OptimizeForExport(module, selection, context);
    });
  }
  void ForShapes(const std::vector<Shape>& shapes) {
    Use([shapes](Module& module, const PipelineContext& context) {
      return Specialize(module, shapes, context);
    });
  }

  // Either of those that serve variables, or of those whose work these tests look for.
  Names PassesThatRan(bool for_variables = false) const {
    const Names chosen = {"lower-references", "freeze-variables", "relax-control-edges"};
    const Names others = {"prune",
                          "raise-loops",
                          "inline-functions",
                          "forward-identities",
                          "fold-constants",
                          "fold-branches",
                          "cse",
                          "fold-affine-into-weights",
                          "shape-table-lookups",
                          "sink-into-branches",
                          "specialize-bodies",
                          "unroll-loops",
                          "forward-list-items",
                          "batch-products",
                          "defer-regions",
                          "cluster",
                          "restore-names"};
    Names names;
    for (const PassStatistics& pass : report().passes) {
      if (std::ranges::count(for_variables ? chosen : others, pass.name) > 0)
        names.push_back(pass.name);
    }
    return names;
  }

  int Count(absl::string_view op) const {
    return static_cast<int>(std::ranges::count_if(module().main.Operations(),
                                                  [&](const Node* node) { return node->Is(op); }));
  }

  // Checks that just these passes run after pruning, and that just their work is done.
  void ExpectPortablePasses(Names passes) {
    ForSession({.feeds = {"x"}, .fetches = {"call", "same", "root", "twins", "scaled"}});
    ASSERT_OK(Run(R"(graph(%x: float32[2,2]) {
      %call = PartitionedCall(%x) {Tout = [float32], f = @f}
      %same = Identity(%x)
      %four = Const() {value = float32[]{4}}
      %root = Sqrt(%four)
      %a = Exp(%x)
      %b = Exp(%x)
      %twins = Sub(%a, %b)
      %w = Const() {value = float32[2,2]{1, 2, 3, 4}}
      %product = MatMul(%x, %w)
      %scaled = Mul(%product, %four)
      return
    }
    func @f(%v: float32[*]) { %t = Tanh(%v)  return %t })"));
    const auto unless = [&](const char* pass) { return 1 - std::ranges::count(passes, pass); };
    EXPECT_EQ(Count("PartitionedCall"), unless("inline-functions"));
    EXPECT_EQ(Count("Identity"), unless("forward-identities"));
    EXPECT_EQ(Count("Sqrt"), unless("fold-constants"));
    EXPECT_EQ(Count("Exp"), 1 + unless("cse"));
    EXPECT_EQ(Count("Mul"), unless("fold-affine-into-weights"));
    std::erase(passes, "sink-into-branches");
    std::erase(passes, "specialize-bodies");
    passes.insert(passes.begin(), {"prune", "raise-loops"});
    EXPECT_EQ(PassesThatRan(), passes);
  }

  // Two unconnected nodes make no cluster when the JIT is off, two at ON_1 and one at ON_2.
  void ExpectClusters(int clusters, Names other_passes) {
    ForShapes({{8}});
    ASSERT_OK(Run("graph(%x: float32[?]) { %a = Exp(%x)  %b = Neg(%x)  return %a, %b }"));
    EXPECT_EQ(Count("_Cluster"), clusters);
    std::erase(other_passes, "inline-functions");
    if (clusters == 1 || options_.disabled_passes == Names{"cluster"}) {
      const bool unrolls = options_.do_function_inlining && options_.runs_further_passes();
      for (const char* name : {"unroll-loops", "forward-list-items", "batch-products"}) {
        if (unrolls && options_.disabled_passes != Names{name}) other_passes.emplace_back(name);
      }
    }
    if (options_.jit_level() != JitLevel::kOff &&
        options_.disabled_passes != Names{"defer-regions"}) {
      other_passes.emplace_back("defer-regions");
    }
    if (clusters > 0) other_passes.emplace_back("cluster");
    EXPECT_EQ(PassesThatRan(), other_passes);
  }
};

TEST_F(PipelineTest, EveryCombinationOfLevelsAndFlags) {
  const Names all = {
      "forward-identities",       "fold-constants",      "fold-branches",      "cse",
      "fold-affine-into-weights", "shape-table-lookups", "sink-into-branches", "specialize-bodies"};
  const Names both = {"fold-constants", "cse"};
  const struct {
    OptLevel level;
    bool cse, folding;
    Names passes, passes_without_meta_optimizer;
  } levels[] = {
      {OptLevel::kL0, false, false, {}, {}},
      {OptLevel::kL0, true, false, {"cse"}, {"cse"}},
      {OptLevel::kL0, false, true, {"fold-constants"}, {"fold-constants"}},
      {OptLevel::kL0, true, true, both, both},
      {OptLevel::kL1, false, false, all, both},
      {OptLevel::kL1, true, false, all, both},
      {OptLevel::kL1, false, true, all, both},
      {OptLevel::kL1, true, true, all, both},
      // Levels without a name compare as numbers.
      {OptLevel{-5}, false, false, {}, {}},
      {OptLevel{5}, false, false, all, both},
  };
  const struct {
    JitLevel level;
    bool cpu_global_jit;
    int clusters;
  } jits[] = {
      {JitLevel::kOff, false, 0},    {JitLevel::kOff, true, 0},  {JitLevel::kDefault, false, 0},
      {JitLevel::kDefault, true, 2}, {JitLevel::kOn1, false, 2}, {JitLevel::kOn1, true, 2},
      {JitLevel::kOn2, false, 1},    {JitLevel::kOn2, true, 1},
  };
  for (const auto& row : levels) {
    for (const auto& jit : jits) {
      for (const bool inlining : {false, true}) {
        for (const bool no_meta : {false, true}) {
          SCOPED_TRACE(absl::Substitute(
              "level $0, cse $1, folding $2, inlining $3, jit $4, cpu jit $5, no meta optimizer $6",
              static_cast<int>(row.level), row.cse, row.folding, inlining,
              static_cast<int>(jit.level), jit.cpu_global_jit, no_meta));
          options_ = {.do_common_subexpression_elimination = row.cse,
                      .do_constant_folding = row.folding,
                      .do_function_inlining = inlining,
                      .opt_level = row.level,
                      .global_jit_level = jit.level,
                      .cpu_global_jit = jit.cpu_global_jit,
                      .disable_meta_optimizer = no_meta};
          Names passes = no_meta ? row.passes_without_meta_optimizer : row.passes;
          if (inlining) passes.insert(passes.begin(), "inline-functions");
          ExpectPortablePasses(passes);
          ExpectClusters(jit.clusters, passes);
        }
      }
    }
  }
}

TEST_F(PipelineTest, TheBestOptionsRunEverythingAndEachPassCanBeDisabled) {
  const Names portable = {"inline-functions",
                          "forward-identities",
                          "fold-constants",
                          "fold-branches",
                          "cse",
                          "fold-affine-into-weights",
                          "shape-table-lookups",
                          "sink-into-branches",
                          "specialize-bodies"};
  options_ = OptimizerOptions::Best();
  ExpectPortablePasses(portable);
  ExpectClusters(1, portable);
  for (const absl::string_view each : BuiltinPasses({}).Names()) {
    const std::string name(each);
    SCOPED_TRACE(name);
    options_.disabled_passes = {name};
    Names rest = portable;
    std::erase(rest, name);
    ExpectPortablePasses(rest);
    ExpectClusters(name == "cluster" ? 0 : 1, rest);
  }
}

TEST_F(PipelineTest, VariablesAreFrozenWhenConstantsAreFolded) {
  const auto passes_with = [&](OptimizerOptions options) {
    options_ = std::move(options);
    EXPECT_OK(Run("graph() { %y = NoOp()  return }"));
    return PassesThatRan(/*for_variables=*/true);
  };
  ForSession({.targets = {"y"}});
  EXPECT_THAT(passes_with({.opt_level = OptLevel::kL0}), ElementsAre("lower-references"));
  EXPECT_THAT(passes_with({.do_constant_folding = true, .opt_level = OptLevel::kL0}),
              ElementsAre("lower-references", "freeze-variables"));
  EXPECT_THAT(passes_with({}),
              ElementsAre("lower-references", "freeze-variables", "relax-control-edges"));
}

TEST_F(PipelineTest, RejectsDisablingAnUnknownOrNecessaryPass) {
  const auto disable = [&](const char* name) {
    options_.disabled_passes = {name};
    return Run("graph() { %y = NoOp()  return }");
  };
  ForSession({.targets = {"y"}});
  EXPECT_ERROR(disable("prune"), "pass 'prune' always runs");
  EXPECT_ERROR(disable("fold-constant"), "'fold-constants'");
  EXPECT_ERROR(disable("zzzzzzzzzz"), "the passes are freeze-variables, ");
}

constexpr absl::string_view kEightBytes =
    "graph() { %c = Const() {value = int32[2]{1, 2}}  %y = Neg(%c)  return }";

TEST_F(PipelineTest, TheCapMattersOnlyWhenFoldingRuns) {
  ForSession({.fetches = {"y"}});
  for (const bool folding : {false, true}) {
    for (const int cap : {7, 8, 9}) {
      options_ = {.do_constant_folding = folding,
                  .opt_level = OptLevel::kL0,
                  .max_folded_constant_in_bytes = cap};
      ASSERT_OK(Run(kEightBytes));
      EXPECT_EQ(Ops(), folding && cap >= 8 ? "Const" : "Const Neg");
      EXPECT_EQ(Refusals().empty(), !folding || cap >= 8);
    }
  }
}

TEST_F(PipelineTest, AFedConstantIsNeitherFoldedNorMerged) {
  ForSession({.feeds = {"a"}, .fetches = {"y"}});
  ExpectRewrite(R"(graph() {
    %a = Const() {value = int32[]{1}}
    %b = Const() {value = int32[]{1}}
    %y = Sub(%a, %b)
    return
  })",
                R"(graph(%a: int32[*]) {
    %b = Const() {value = int32[]{1}}
    %y = Sub(%a, %b)
    return %y as y
  })");
}

TEST_F(PipelineTest, AFailingKernelIsTriedOnceOverAllRounds) {
  ForSession({.fetches = {"bad"}});
  ASSERT_OK(Run(R"(graph() {
    %one = Const() {value = int32[]{1}}
    %zero = Sub(%one, %one)
    %bad = FloorDiv(%one, %zero)
    return
  })"));
  EXPECT_EQ(report().rounds, 2);
  EXPECT_EQ(Evaluated(), "zero bad");
}

TEST_F(PipelineTest, ExportKeepsNamesThroughEveryPassAndFormsNoCluster) {
  options_ = OptimizerOptions::Best();
  ForExport({.feeds = {"x"}, .fetches = {"a", "b"}});
  ExpectRewrite(R"(graph() {
    %x = Placeholder() {dtype = float32, shape = shape[2]}
    %a = PartitionedCall(%x) {Tout = [float32], f = @f}
    %e = Exp(%x)
    %b = Identity(%e)
    return
  }
  func @f(%v: float32[*]) { %e = Exp(%v)  return %e })",
                R"(graph() {
    %x = Placeholder() {dtype = float32, shape = shape[2]}
    %a = Exp(%x)
    %b = Identity(%a)
    return after(%x, %a, %b)
  })");
}

TEST_F(PipelineTest, ExportWithoutASelectionKeepsWhatNothingUses) {
  ForExport({});
  ExpectRewrite(kEightBytes,
                "graph() { %y = Const() {value = int32[2]{-1, -2}}  return after(%y) }");
  EXPECT_THAT(PassesThatRan(),
              ElementsAre("prune", "forward-identities", "fold-constants", "fold-branches", "cse",
                          "fold-affine-into-weights", "shape-table-lookups", "restore-names"));
}

TEST_F(PipelineTest, BindingShapesLetsThemFold) {
  constexpr absl::string_view kShape = "graph(%x: float32[?,3]) { %s = Shape(%x)  return %s }";
  ForShapes({{2, 3}});
  ExpectRewrite(kShape,
                "graph(%x: float32[2,3]) { %s = Const() {value = int32[2]{2, 3}}  return %s }");
  ForShapes({{2, 4}});
  EXPECT_ERROR(Run(kShape), "'x' has shape [?,3] and can't be bound to [2,4]");
  ForShapes({});
  EXPECT_ERROR(Run(kShape), "got 0 shapes for 1 parameters");
}

}  // namespace
}  // namespace planish
