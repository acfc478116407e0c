// Every case must run with only the ops that are selected for it.

#include "tools/op_selection.h"

#include <map>
#include <memory>
#include <utility>

#include "graph/text/parser.h"
#include "ops/builtin_ops.h"
#include "ops/op_families.h"
#include "runtime/session.h"
#include "tests/ops/golden_cases.h"
#include "tests/ops/graph_cases.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

const OpRegistry& SelectedFor(const Module& module) {
  static auto* const tables = new std::map<std::set<size_t>, OpTable>;
  const auto [entry, is_new] = tables->try_emplace(SelectOpGroups(OpsOf(module)));
  if (is_new) {
    for (const size_t group : entry->first) AllOpGroups()[group](entry->second);
    entry->second.MarkPartial();
    EXPECT_OK(entry->second.status());
  }
  return entry->second.registry();
}

TEST(OpSelectionTest, LeavesOutWhatAModelDoesNotUse) {
  ASSERT_OK_AND_ASSIGN(
      const Module module,
      ParseModule("graph(%x: float32[2]) { %y = Tanh(%x)  return %y }", BuiltinOps()));
  EXPECT_NE(SelectedFor(module).Find("Tanh"), nullptr);
  for (const char* op : {"Svd", "Conv2D", "While", "DecodeJpeg"})
    EXPECT_EQ(SelectedFor(module).Find(op), nullptr) << op;
}

TEST(OpSelectionTest, KeepsWhatAnOpIsMadeOf) {
  ThreadPool pool(1);
  for (const std::string& op : GoldenOps()) {
    for (const GoldenCase& golden : GoldenCasesOf(op)) {
      const absl::StatusOr<GoldenGraph> graph = golden.Build(InputForm::kConstants);
      if (!graph.ok() || graph->node->Has(kStateful)) continue;
      EXPECT_TRUE(golden.Matches(golden.Evaluate(pool, nullptr, SelectedFor(graph->module)))) << op;
    }
  }
}

TEST(OpSelectionTest, KeepsWhatPassesAdd) {
  for (const GraphCase& graph : GraphCases()) {
    ASSERT_OK_AND_ASSIGN(const Module whole, graph.Load(BuiltinOps()));
    ASSERT_OK_AND_ASSIGN(Module module, graph.Load(SelectedFor(whole)));
    Session session(std::move(module), {OptimizerOptions::Best(), 1}, nullptr);
    for (const GraphRun& run : graph.runs)
      EXPECT_TRUE(run.Matches(session.Run(run.feeds, run.fetches, run.targets))) << graph.name;
  }
}

}  // namespace
}  // namespace planish
