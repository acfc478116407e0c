#include "passes/analysis/dependences.h"

namespace planish {

bool IsAlwaysReady(const Graph& graph, const Node& node) {
  return node.num_inputs() == 0 && !node.has_control_inputs() &&
         (node.Has(kConstant) || graph.IsBoundary(node) || node.Is("NoOp"));
}

Dependences::Dependences(const Graph& graph, const CallGraph& calls)
    : calls_(calls), facts_(graph.id_limit()) {
  const bool has_conditions = HasDataflowControl(graph);
  if (!has_conditions &&
      !graph.HasOp([](const OpDef& op) { return op.Has(kStateful | kCall | kControlFlow); }))
    return;
  const std::vector<Node*> nodes = graph.Operations();
  for (const Node* node : nodes) {
    if (has_conditions) conditions_.Add(*node);
    facts_[node->id()] = FactsOf(*node);
  }
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    if (!facts_[(*node)->id()].precedes_effect) continue;
    (*node)->ForEachPredecessor(
        [&](const Node* source) { facts_[source->id()].precedes_effect = true; });
  }
}

void Dependences::Add(const Node& node) {
  conditions_.Add(node);
  if (node.id() >= std::ssize(facts_)) facts_.resize(node.id() + 1);
  facts_[node.id()] = FactsOf(node);
  facts_[node.id()].precedes_effect = true;  // Its users are not known yet.
}

Dependences::Facts Dependences::FactsOf(const Node& node) const {
  const bool has_effects = calls_.HasEffects(node);
  Facts facts{has_effects, has_effects};
  node.ForEachPredecessor(
      [&](const Node* source) { facts.follows_effect |= FollowsEffect(*source); });
  return facts;
}

}  // namespace planish
