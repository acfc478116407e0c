#include "passes/control/merge_functions.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "graph/call_graph.h"
#include "graph/control_flow.h"

namespace planish {
namespace {

bool HasOwnState(const Node& node) {
  if (node.Has(kOpaque)) return true;
  if (!node.Has(kStateful) || node.Has(kCall | kControlFlow | kCheck)) return false;
  return std::ranges::count(node.inputs(), DType::kResource, &Value::dtype) == 0;
}

// A function without its names.
struct Structure {
  struct Step {
    const OpDef* op;
    AttrMap attrs;
    std::vector<TensorType> types;
    // The source's position, and its port or -1.
    std::vector<std::pair<int, int>> edges;

    bool operator==(const Step&) const = default;
    template <typename H>
    friend H AbslHashValue(H state, const Step& step) {
      return H::combine(std::move(state), step.op, step.attrs, step.edges);
    }
  };

  explicit Structure(const Function& function) : attrs(function.attrs) {
    NodeMap<int> positions(function.body);
    int count = 0;
    for (const Node& node : function.body) positions[&node] = count++;
    for (const Node& node : function.body) {
      Step& step = steps.emplace_back(&node.op(), node.attrs(), node.spec().output_types);
      for (const Value* input : node.inputs()) {
        step.edges.emplace_back(positions[input->node()], input->index());
      }
      for (const Node* source : node.control_inputs())
        step.edges.emplace_back(positions[source], -1);
    }
  }

  bool operator==(const Structure&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, const Structure& structure) {
    return H::combine(std::move(state), structure.steps);
  }

  AttrMap attrs;
  std::vector<Step> steps;
};

using Renames = absl::flat_hash_map<std::string, std::string>;

bool Redirect(Graph& graph, const Renames& renames) {
  bool changed = false;
  for (Node& node : graph) {
    if (renames.empty() || !node.Has(kCall | kControlFlow)) continue;
    std::vector<std::string> names = BodiesOf(node);
    for (std::string& name : names) {
      const auto rename = renames.find(name);
      if (rename == renames.end()) continue;
      name = rename->second;
      changed = true;
    }
    SetBodies(node, names);
  }
  return changed;
}

}  // namespace

absl::StatusOr<bool> MergeFunctions(Module& module, PassContext& context) {
  if (module.functions.size() < 2) return false;
  const CallGraph calls(module);
  absl::flat_hash_map<Structure, std::string> firsts;
  Renames renames;
  bool changed = false;
  // Callees first, so that callers which differ only in them match too.
  for (const std::string& name : calls.bottom_up()) {
    Function& function = module.functions.at(name);
    changed |= Redirect(function.body, renames);
    const auto has_own_state = [](const Node* node) { return HasOwnState(*node); };
    if (calls.IsRecursive(name) || std::ranges::any_of(function.body.Operations(), has_own_state))
      continue;
    const auto [first, is_new] = firsts.try_emplace(Structure(function), name);
    if (!is_new) renames[name] = first->second;
  }
  changed |= Redirect(module.main, renames);
  if (changed) context.Count("functions merged", std::ssize(renames));
  return changed;
}

}  // namespace planish
