#include "api/model/endpoints.h"

#include <algorithm>
#include <array>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "graph/control_flow.h"

namespace planish {
namespace {

bool IsHousekeeping(const Node& node) {
  static constexpr std::array kPrefixes = {"Apply",      "Assign",        "Initialize",
                                           "IsVariable", "ResourceApply", "Save",
                                           "Sharded",    "Restore",       "Var"};
  const std::string& op = node.op().name();
  const auto starts_op = [&](const char* prefix) { return absl::StartsWith(op, prefix); };
  // A Saver ends in an Identity of its file name, which waits for the write. Every variable comes
  // with a node that reads it.
  return std::ranges::any_of(kPrefixes, starts_op) || absl::EndsWith(op, "Summary") ||
         absl::EndsWith(node.name(), "/control_dependency") ||
         absl::EndsWith(node.name(), "/read") ||
         absl::EndsWith(node.name(), "/Read/ReadVariableOp");
}

// TensorFlow 1 gives each branch of a conditional a copy of the predicate, needed or not.
bool IsBranchPivot(const Node& node) {
  if (!node.Is("Identity") || node.num_inputs() != 1) return false;
  const Node& source = *node.input(0)->node();
  return IsSwitch(source) && source.num_inputs() == 2 && source.input(0) == source.input(1);
}

// How many loops of TensorFlow 1 lie around each node's outputs. Empty if the graph has none.
absl::flat_hash_map<const Node*, int> LoopDepths(const Graph& graph) {
  absl::flat_hash_map<const Node*, int> depths;
  if (!HasLoopFrames(graph)) return depths;
  for (const Node& node : graph) {
    int depth = 0;
    for (const Value* input : node.inputs()) depth = std::max(depth, depths[input->node()]);
    for (const Node* earlier : node.control_inputs()) depth = std::max(depth, depths[earlier]);
    if (IsEnter(node)) ++depth;
    if (IsExit(node)) --depth;
    depths[&node] = depth;
  }
  return depths;
}

}  // namespace

std::vector<const Value*> LikelyInputs(const Graph& graph) {
  std::vector<const Value*> inputs;
  for (const Node& node : graph) {
    if (node.Has(kFeedable)) inputs.push_back(node.output());
  }
  return inputs;
}

std::vector<const Value*> RequiredInputs(const Graph& graph) {
  std::vector<const Value*> inputs = LikelyInputs(graph);
  std::erase_if(inputs, [](const Value* input) { return input->node()->num_inputs() > 0; });
  return inputs;
}

std::vector<const Value*> LikelyOutputs(const Graph& graph) {
  std::vector<const Value*> computed;
  std::vector<const Value*> constants;
  absl::flat_hash_map<const Node*, int> loop_depths = LoopDepths(graph);
  for (const Node& node : graph) {
    if (node.is_used() || node.Has(kFeedable) || IsHousekeeping(node)) continue;
    if (IsBranchPivot(node) || loop_depths[&node] > 0) continue;
    for (const Value* output : node.outputs()) {
      (node.Has(kConstant) ? constants : computed).push_back(output);
    }
  }
  // An unused constant is a leftover, unless folding has left nothing else.
  return computed.empty() ? constants : computed;
}

Endpoint EndpointOf(const Value& value) {
  const Node& node = *value.node();
  const std::string name =
      node.num_outputs() == 1 ? node.name() : absl::StrCat(node.name(), ":", value.index());
  return {name, name, value.type()};
}

}  // namespace planish
