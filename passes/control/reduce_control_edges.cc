#include "passes/control/reduce_control_edges.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "graph/control_flow.h"
#include "passes/rewrite/edits.h"

namespace planish {
namespace {

// Bounds the search from one node, beyond its own edges.
constexpr int kMaxSearchedEdges = 64;

// Whether the node runs only after all that it waits for has, and is dead if any of that is.
// A function may come to ignore an argument.
bool WaitsForAll(const Node& node) {
  return !node.Has(kFeedable | kOpaque | kCall | kControlFlow) &&
         (IsSwitch(node) || !IsDataflowControl(node));
}

int DropImpliedEdges(Node& node) {
  absl::flat_hash_set<const Node*> implied;
  const NodeList direct = PredecessorsOf(node);
  std::vector<const Node*> pending(direct.begin(), direct.end());
  if (WaitsForAll(node)) {
    for (const Value* input : node.inputs()) implied.insert(input->node());
  } else {
    const NodeList awaited = node.control_inputs();
    pending.assign(awaited.begin(), awaited.end());
  }
  int64_t budget = kMaxSearchedEdges + 4 * std::ssize(pending);
  for (size_t next = 0; next < pending.size() && budget > 0; ++next) {
    const Node& passed = *pending[next];
    if (!WaitsForAll(passed) || passed.num_inputs() + passed.num_control_edges() > budget) continue;
    passed.ForEachPredecessor([&](const Node* source) {
      --budget;
      if (implied.insert(source).second) pending.push_back(source);
    });
  }
  return DropControlInputs(node, [&](const Node& source) { return implied.contains(&source); });
}

// Its users then wait for its sources, which takes no more edges.
bool Bypass(Graph& graph, Node& no_op) {
  if (!no_op.Is("NoOp") || !no_op.has_control_inputs() || graph.IsControlResult(no_op))
    return false;
  const NodeList sources = no_op.control_inputs();
  const auto uses = no_op.control_uses();
  // Without a bound, edges would pile up along a chain of NoOps.
  if (sources.size() > 1 && (uses.size() != 1 || sources.size() > kMaxSearchedEdges)) return false;
  if (std::ranges::any_of(uses, [](const Use& use) { return IsDataflowControl(*use.user); }) ||
      std::ranges::any_of(sources, [](const Node* source) { return IsDataflowControl(*source); })) {
    return false;
  }
  if (sources.size() > 1) uses[0].user->AddControlInputs(absl::MakeSpan(sources).subspan(1));
  no_op.ReplaceControlUsesWith(sources[0]);
  graph.Erase(&no_op);
  return true;
}

}  // namespace

absl::StatusOr<bool> ReduceControlEdges(Module& module, PassContext& context) {
  return RewriteEachGraph(module, [&](Graph& graph) -> absl::StatusOr<bool> {
    NodeList waiting;
    for (Node& node : graph) {
      if (node.has_control_inputs() && !graph.IsBoundary(node)) waiting.push_back(&node);
    }
    int dropped = 0;
    int bypassed = 0;
    for (Node* node : waiting) {
      if (!IsDataflowControl(*node) || IsSwitch(*node)) dropped += DropImpliedEdges(*node);
      bypassed += Bypass(graph, *node) ? 1 : 0;
    }
    if (dropped > 0) context.Count("control edges dropped", dropped);
    if (bypassed > 0) context.Count("gates bypassed", bypassed);
    return dropped + bypassed > 0;
  });
}

}  // namespace planish
