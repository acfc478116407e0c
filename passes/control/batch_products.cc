#include "passes/control/batch_products.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/status.h"
#include "graph/builder.h"

namespace planish {
namespace {

bool IsMatMulOfStep(const Node& node) {
  if (!node.Is("MatMul") || node.attrs().Bool("transpose_a") || node.has_control_inputs() ||
      !node.control_uses().empty() || node.attrs().HasFlag("_XlaCompile", false)) {
    return false;
  }
  const Node& source = *node.input(0)->node();
  // A static shape shows that the matmul can't fail.
  return source.Is("Unpack") && source.attrs().Int("axis") == 0 && !source.has_control_inputs() &&
         source.input(0)->type().is_static() && node.input(1)->constant() != nullptr &&
         node.output()->type().is_static();
}

// Matmuls of one Unpack's outputs by the same weights, in the graph's order.
std::vector<std::vector<Node*>> FindFamilies(const Graph& graph) {
  std::vector<std::vector<Node*>> families;
  absl::flat_hash_map<std::tuple<const Node*, const Value*, bool>, size_t> positions;
  for (Node* node : graph.Operations()) {
    if (!IsMatMulOfStep(*node)) continue;
    const auto [entry, is_new] = positions.try_emplace(
        {node->input(0)->node(), node->input(1), node->attrs().Bool("transpose_b")},
        families.size());
    if (is_new) families.emplace_back();
    families[entry->second].push_back(node);
  }
  return families;
}

absl::Status Batch(const OpRegistry& ops, Graph& graph, const std::vector<Node*>& family) {
  Node& first = *family.front();
  const Node& steps = *first.input(0)->node();
  GraphBuilder builder(ops, graph, &first);
  ASSIGN_OR_RETURN(Node * matmul,
                   builder.Add("BatchMatMulV2", first.name(), {steps.input(0), first.input(1)},
                               {{"adj_y", first.attrs().Bool("transpose_b")}}));
  ASSIGN_OR_RETURN(Node * rows, builder.Add("Unpack", first.name(), {matmul->output()},
                                            {{"num", int64_t{steps.num_outputs()}}}));
  for (const Node* member : family) {
    member->output()->ReplaceAllUsesWith(rows->output(member->input(0)->index()));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<bool> BatchProducts(Module& module, PassContext& context) {
  bool changed = false;
  for (const std::vector<Node*>& family : FindFamilies(module.main)) {
    const int steps = family[0]->input(0)->node()->num_outputs();
    if (std::ssize(family) < std::max(steps, 2) || !IsFloat(family[0]->output()->dtype())) continue;
    RETURN_IF_ERROR(Batch(*module.ops, module.main, family));
    context.Count("products batched", std::ssize(family));
    changed = true;
  }
  return changed;
}

}  // namespace planish
