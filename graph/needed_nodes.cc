#include "graph/needed_nodes.h"

#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "graph/names.h"

namespace planish {
namespace {

using NodeSet = absl::flat_hash_set<const Node*>;

// Visits each node that `stack` leads to and that is not yet in `seen`, without passing a feed.
void Search(std::vector<const Node*> stack, const absl::flat_hash_set<const Value*>& feeds,
            NodeSet& seen, absl::FunctionRef<void(const Node*)> visit) {
  while (!stack.empty()) {
    const Node* node = stack.back();
    stack.pop_back();
    if (!seen.insert(node).second) continue;
    visit(node);
    for (const Value* input : node->inputs()) {
      if (!feeds.contains(input)) stack.push_back(input->node());
    }
    for (const Node* source : node->control_inputs()) stack.push_back(source);
  }
}

}  // namespace

Selection SelectionOf(const EntryPoint& signature) {
  Selection selection{.targets = signature.targets};
  for (const Endpoint& input : signature.inputs) selection.feeds.push_back(input.tensor);
  for (const Endpoint& output : signature.outputs) selection.fetches.push_back(output.tensor);
  return selection;
}

std::vector<Selection> SelectionsOf(const Model& model) {
  std::vector<Selection> selections;
  selections.reserve(model.signatures.size() + model.setup.size());
  for (const auto& [key, signature] : model.signatures)
    selections.push_back(SelectionOf(signature));
  for (const SetupRun& run : model.setup) selections.push_back({.targets = run.targets});
  return selections;
}

std::vector<const Node*> NeededNodes(const Module& module,
                                     const std::vector<Selection>& selections) {
  absl::flat_hash_map<absl::string_view, const Node*> by_name;
  for (const Node* node : module.main.Operations()) by_name.emplace(node->name(), node);
  const auto find_value = [&](const std::string& spelling) -> const Value* {
    const TensorName name = TensorName::Parse(spelling);
    const auto entry = by_name.find(name.node);
    if (entry == by_name.end() || name.port >= entry->second->num_outputs()) return nullptr;
    return entry->second->output(name.port);
  };

  std::vector<const Node*> needed;
  NodeSet listed;
  for (const Selection& selection : selections) {
    absl::flat_hash_set<const Value*> feeds;
    for (const std::string& name : selection.feeds) feeds.insert(find_value(name));
    std::vector<const Node*> roots;
    for (const std::string& name : selection.fetches) {
      const Value* value = find_value(name);
      if (value != nullptr && !feeds.contains(value)) roots.push_back(value->node());
    }
    for (const std::string& name : selection.targets) {
      if (by_name.contains(name)) roots.push_back(by_name.at(name));
    }
    NodeSet seen;
    Search(roots, feeds, seen, [&](const Node* node) {
      if (listed.insert(node).second) needed.push_back(node);
    });
  }
  // The list grows as callees are found.
  for (size_t i = 0; i < needed.size(); ++i) {
    ForEachCallee(*needed[i], [&](const std::string& name) {
      const Graph& body = module.functions.at(name).body;
      Search({body.return_node()}, {}, listed, [&](const Node* node) {
        if (!body.IsBoundary(*node)) needed.push_back(node);
      });
    });
  }
  return needed;
}

}  // namespace planish
