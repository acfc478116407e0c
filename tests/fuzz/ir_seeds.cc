#include "tests/fuzz/ir_seeds.h"

#include <set>

#include "graph/builder.h"
#include "graph/call_graph.h"
#include "graph/names.h"
#include "graph/text/printer.h"
#include "ops/builtin_ops.h"
#include "tests/ops/golden_cases.h"
#include "tests/ops/graph_cases.h"

namespace planish::fuzz {
namespace {

constexpr int kSeedsPerOp = 4;
constexpr size_t kMaxSeedBytes = 4000;

// What a run needs of its case's graph, which as a whole is mostly too large for a seed.
Module CutOut(const Module& whole, const GraphRun& run, std::vector<std::string> wanted) {
  Module module = whole.Clone();
  Graph& graph = module.main;
  absl::flat_hash_map<absl::string_view, Node*> nodes;
  for (Node* node : graph.Operations()) nodes[node->name()] = node;
  for (const auto& [tensor, value] : run.feeds) {
    const auto [name, port] = TensorName::Parse(tensor);
    Node* const fed = nodes.at(name);
    GraphBuilder builder(BuiltinOps(), graph, fed);
    fed->output(port)->ReplaceAllUsesWith(builder.Constant(fed->name() + "/fed", value).value());
  }
  wanted.insert(wanted.end(), run.fetches.begin(), run.fetches.end());
  for (const std::string& name : wanted) {
    graph.AddControlResult(nodes.at(TensorName::Parse(name).node));
  }
  graph.EraseUnreachable();
  graph.ClearResults();
  const CallGraph calls(module);
  std::erase_if(module.functions, [&](const auto& one) { return !calls.IsReachable(one.first); });
  return module;
}

}  // namespace

std::vector<std::string> SeedsFromOpCases() {
  std::set<std::string> seeds;
  const auto add = [&](const Module& module) {
    std::string text = PrintModule(module, {.types = false, .origins = false});
    if (text.size() <= kMaxSeedBytes) seeds.insert(std::move(text));
  };
  for (const std::string& op : GoldenOps()) {
    const absl::Span<const GoldenCase> cases = GoldenCasesOf(op);
    for (size_t i = 0; i < cases.size(); i += 1 + cases.size() / kSeedsPerOp) {
      if (const auto built = cases[i].Build(InputForm::kConstants); built.ok()) add(built->module);
    }
  }
  for (const GraphCase& graph_case : GraphCases()) {
    const absl::StatusOr<Module> module = graph_case.Load(BuiltinOps());
    if (!module.ok()) continue;
    add(*module);
    // The latest targets tend to fill the state that a run reads.
    std::vector<std::string> targets;
    for (const GraphRun& run : graph_case.runs) {
      if (run.error) continue;
      if (!run.targets.empty()) targets = run.targets;
      add(CutOut(*module, run, targets));
    }
  }
  return {seeds.begin(), seeds.end()};
}

}  // namespace planish::fuzz
