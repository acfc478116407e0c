// Under what condition each node of a TensorFlow 1 conditional is live.
#pragma once

#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "graph/node.h"

namespace planish {

// Conditions form a tree, in which each is its parent and something more. Nodes with the same one
// are live together; nodes with different ones may be too. A loop frame counts as a condition.
class LiveConditions {
 public:
  using Id = int;
  static constexpr Id kAlways = 0;

  // Takes in a node after its inputs.
  void Add(const Node& node);
  Id Of(const Node& node) const {
    return node.id() < std::ssize(of_node_) ? of_node_[node.id()] : kAlways;
  }

 private:
  struct Condition {
    Id parent = kAlways;
    int depth = 0;
  };

  // A Switch's outputs each have their own.
  Id Of(const Value& value);
  Id OfMerge(const Node& merge);
  Id Both(Id a, Id b);
  Id NewChild(Id parent);

  // What tells one Switch's choice from another's: its own condition, the node and port of its
  // selector, and its number of outputs.
  using Choice = std::tuple<Id, int, int, int>;

  std::vector<Condition> conditions_ = {{}};
  std::vector<Id> of_node_;
  // The conditions of a choice's sides are consecutive. These lead to the first.
  absl::flat_hash_map<Choice, Id> choices_;
  absl::flat_hash_map<Id, int> side_counts_;
  absl::flat_hash_map<std::pair<Id, Id>, Id> conjunctions_;
};

}  // namespace planish
