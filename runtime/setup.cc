#include "runtime/setup.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/status.h"
#include "graph/builder.h"
#include "graph/names.h"
#include "passes/analysis/variable_uses.h"
#include "passes/rewrite/edits.h"
#include "runtime/as_written.h"

namespace planish {
namespace {

struct Located {
  Graph* graph;
  Node* node;
};

// The operations that the targets need, in the main graph and in the functions that they call.
std::vector<Located> NodesOf(const SetupRun& run, Module& module) {
  const absl::flat_hash_set<absl::string_view> targets(run.targets.begin(), run.targets.end());
  std::vector<Located> nodes;
  absl::flat_hash_set<const Node*> seen;
  const auto add = [&](Graph* graph, Node* node) {
    if (seen.insert(node).second) nodes.push_back({graph, node});
  };
  for (Node* node : module.main.Operations()) {
    if (targets.contains(node->name())) add(&module.main, node);
  }
  for (size_t i = 0; i < nodes.size(); ++i) {
    const Located user = nodes[i];
    user.node->ForEachPredecessor([&](Node* source) { add(user.graph, source); });
    ForEachCallee(*user.node, [&](const std::string& name) {
      Graph& body = module.functions.at(name).body;
      add(&body, body.return_node());
    });
  }
  std::erase_if(nodes, [](const Located& each) { return each.graph->IsBoundary(*each.node); });
  return nodes;
}

bool FillsOtherResource(const Located& each) {
  const Node& node = *each.node;
  return node.Has(kStateful) && node.num_inputs() > 0 && !node.Has(kAssignsVariable) &&
         !OnlyReadsVariable(node);
}

absl::Status FixFeeds(const SetupRun& run, Module& module) {
  absl::flat_hash_map<absl::string_view, Node*> by_name;
  for (Node* node : module.main.Operations()) by_name.emplace(node->name(), node);
  // Making the run has checked the names.
  for (const auto& [tensor, value] : run.feeds) {
    const TensorName name = TensorName::Parse(tensor);
    Node* producer = by_name.at(name.node);
    ASSIGN_OR_RETURN(Value * constant, GraphBuilder(*module.ops, module.main, producer)
                                           .Constant(producer->name() + "/value", value));
    if (name.port < producer->num_outputs())
      producer->output(name.port)->ReplaceAllUsesWith(constant);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status MakeSetupRun(const Model& model, const SetupRun& run, const RunContext& context) {
  if (run.targets.empty()) return absl::OkStatus();
  Selection selection{.targets = run.targets};
  std::vector<Tensor> feeds;
  for (const auto& [name, value] : run.feeds) {
    selection.feeds.push_back(name);
    feeds.push_back(value);
  }
  absl::flat_hash_set<absl::string_view> assets;
  for (const Asset& asset : model.assets) {
    if (!assets.insert(asset.tensor).second) continue;
    selection.feeds.push_back(asset.tensor);
    feeds.push_back(Tensor::Scalar(asset.path));
  }
  return WithContext(RunAsWritten(model.module.Clone(), selection, feeds, context).status(),
                     run.feeds.empty() ? "initializing the model" : "restoring the checkpoint");
}

absl::StatusOr<bool> ReduceToInitializer(const SetupRun& run, Module& module) {
  const std::vector<Located> nodes = NodesOf(run, module);
  if (std::ranges::none_of(nodes, FillsOtherResource)) return false;
  for (const auto& [graph, node] : nodes) {
    if (!node->Has(kAssignsVariable) ||
        (node->num_outputs() > 0 && !node->output()->uses().empty())) {
      continue;
    }
    ASSIGN_OR_RETURN(Node * idle, InsertStandIn(*module.ops, *graph, *node, "NoOp", {}));
    idle->AddControlInputs(node->control_inputs());
    node->ReplaceControlUsesWith(idle);
    graph->Erase(node);
  }
  RETURN_IF_ERROR(FixFeeds(run, module));
  return true;
}

}  // namespace planish
