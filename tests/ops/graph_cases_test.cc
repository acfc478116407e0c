// Checks sessions against the whole-graph cases.

#include "tests/ops/graph_cases.h"

#include <algorithm>
#include <utility>

#include "core/status.h"
#include "formats/tensorflow/graph_def/graph_def.h"
#include "jit/compiler.h"
#include "ops/builtin_ops.h"
#include "ops/lower.h"
#include "passes/pipeline.h"
#include "passes/verifying_observer.h"
#include "runtime/exec/kernel_evaluator.h"
#include "runtime/session.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

class GraphCaseTest : public testing::TestWithParam<size_t> {
 protected:
  static void ExpectTensorFlowsAnswers(const SessionOptions& options) {
    const GraphCase& graph = GraphCases()[GetParam()];
    ASSERT_OK_AND_ASSIGN(Module module, graph.Load(BuiltinOps()));
    Session session(std::move(module), options, MakeJitCompiler());
    for (const GraphRun& run : graph.runs) {
      EXPECT_TRUE(run.Matches(session.Run(run.feeds, run.fetches, run.targets)));
    }
  }
};

TEST_P(GraphCaseTest, AsWritten) {
  ExpectTensorFlowsAnswers({.optimizer = {.opt_level = OptLevel::kL0}, .threads = 1});
}

TEST_P(GraphCaseTest, Optimized) {
  ExpectTensorFlowsAnswers({.optimizer = {.opt_level = OptLevel::kL1}, .threads = 1});
}

TEST_P(GraphCaseTest, Compiled) {
  ExpectTensorFlowsAnswers({.optimizer = OptimizerOptions::Best(), .threads = 2});
}

std::string NameOf(const testing::TestParamInfo<size_t>& info) {
  const GraphCase& graph = GraphCases()[info.param];
  return graph.family + "_" + graph.name;
}

INSTANTIATE_TEST_SUITE_P(Graphs, GraphCaseTest, testing::Range<size_t>(0, GraphCases().size()),
                         NameOf);

// Only an export optimizes loop frames as they are.
class ExportedFramesTest : public testing::TestWithParam<size_t> {};

absl::StatusOr<std::vector<Tensor>> ExportAndRun(const GraphCase& graph, const GraphRun& run) {
  Selection selection{.fetches = run.fetches, .targets = run.targets};
  for (const auto& [name, value] : run.feeds) selection.feeds.push_back(name);
  ASSIGN_OR_RETURN(Module module, graph.Load(BuiltinOps()));
  VerifyingObserver verifier;
  RETURN_IF_ERROR(
      OptimizeForExport(module, selection,
                        {OptimizerOptions::Best(), KernelEvaluator(), LoweringOracle(), &verifier})
          .status());
  ASSIGN_OR_RETURN(std::string bytes, SerializeGraphDef(module, Encoding::kBinary));
  ASSIGN_OR_RETURN(module, ParseGraphDef(std::move(bytes), BuiltinOps()));
  return Session(std::move(module), {{.opt_level = OptLevel::kL0}, 1}, nullptr)
      .Run(run.feeds, run.fetches, run.targets);
}

TEST_P(ExportedFramesTest, GiveTensorFlowsAnswers) {
  const GraphCase& graph = GraphCases()[GetParam()];
  for (const GraphRun& run : graph.runs) EXPECT_TRUE(run.Matches(ExportAndRun(graph, run)));
}

// Each run gets a session of its own, so none may need an earlier one, such as an initializer.
std::vector<size_t> StatelessCasesWithFrames() {
  std::vector<size_t> indices;
  const auto only_acts = [](const GraphRun& run) { return run.fetches.empty(); };
  for (size_t i = 0; i < GraphCases().size(); ++i) {
    const GraphCase& graph = GraphCases()[i];
    if (std::ranges::count(graph.ops, "Enter") > 0 && std::ranges::none_of(graph.runs, only_acts)) {
      indices.push_back(i);
    }
  }
  return indices;
}

INSTANTIATE_TEST_SUITE_P(Graphs, ExportedFramesTest, testing::ValuesIn(StatelessCasesWithFrames()),
                         NameOf);

}  // namespace
}  // namespace planish
