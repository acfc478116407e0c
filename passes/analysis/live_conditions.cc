#include "passes/analysis/live_conditions.h"

#include <algorithm>
#include <utility>

#include "graph/control_flow.h"

namespace planish {
namespace {

// Conditions further apart than this are taken to be unrelated, which keeps the work linear.
constexpr int kMaxClimb = 64;

}  // namespace

void LiveConditions::Add(const Node& node) {
  Id condition = kAlways;
  if (IsMerge(node)) {
    condition = OfMerge(node);
  } else if (IsFrameControl(node) || node.Is("ControlTrigger")) {
    condition = NewChild(kAlways);
  } else {
    for (const Value* input : node.inputs()) condition = Both(condition, Of(*input));
    for (const Node* source : node.control_inputs()) condition = Both(condition, Of(*source));
  }
  if (condition == kAlways) return;
  if (node.id() >= std::ssize(of_node_)) of_node_.resize(node.id() + 1, kAlways);
  of_node_[node.id()] = condition;
}

LiveConditions::Id LiveConditions::Of(const Value& value) {
  const Node& node = *value.node();
  if (!IsSwitch(node) || node.num_inputs() != 2) return Of(node);
  const Value* selector = BehindIdentities(node.input(1));
  const auto [choice, is_new] = choices_.try_emplace(
      {Of(node), selector->node()->id(), selector->index(), node.num_outputs()},
      static_cast<Id>(conditions_.size()));
  if (is_new) {
    for (int side = 0; side < node.num_outputs(); ++side) NewChild(Of(node));
    side_counts_[choice->second] = node.num_outputs();
  }
  return choice->second + value.index();
}

LiveConditions::Id LiveConditions::OfMerge(const Node& merge) {
  if (merge.num_inputs() == 0 || IsLoopHeader(merge)) return NewChild(kAlways);
  std::vector<Id> sides;
  for (const Value* input : merge.inputs()) sides.push_back(Of(*input));
  std::ranges::sort(sides);
  sides.erase(std::ranges::unique(sides).begin(), sides.end());
  const Id first = sides.front();
  if (sides.size() == 1) return first;
  const auto count = side_counts_.find(first);
  const bool has_every_side = count != side_counts_.end() && count->second == std::ssize(sides) &&
                              sides.back() == first + count->second - 1;
  return has_every_side ? conditions_[first].parent : NewChild(kAlways);
}

LiveConditions::Id LiveConditions::Both(Id a, Id b) {
  if (std::pair(conditions_[a].depth, a) < std::pair(conditions_[b].depth, b)) std::swap(a, b);
  if (b == kAlways) return a;
  Id ancestor = a;
  for (int steps = 0; steps < kMaxClimb && ancestor != kAlways; ++steps) {
    if (ancestor == b) return a;
    ancestor = conditions_[ancestor].parent;
  }
  const auto [conjunction, is_new] = conjunctions_.try_emplace({a, b});
  if (is_new) conjunction->second = NewChild(a);
  return conjunction->second;
}

LiveConditions::Id LiveConditions::NewChild(Id parent) {
  conditions_.push_back({parent, conditions_[parent].depth + 1});
  return static_cast<Id>(conditions_.size()) - 1;
}

}  // namespace planish
