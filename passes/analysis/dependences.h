// What an edge carries besides a tensor: deadness, a loop frame, and the order of effects.
#pragma once

#include <vector>

#include "graph/call_graph.h"
#include "graph/control_flow.h"
#include "graph/graph.h"
#include "passes/analysis/live_conditions.h"

namespace planish {

// Whether waiting for the node means nothing: a parameter, or a constant or NoOp that waits for
// nothing itself.
bool IsAlwaysReady(const Graph& graph, const Node& node);

// Rewrites that only remove paths leave these facts on the safe side.
class Dependences {
 public:
  Dependences(const Graph& graph, const CallGraph& calls);

  // Takes in a new node, once it has all its inputs.
  void Add(const Node& node);

  // Whether the node may be dead, or inside a loop frame.
  bool IsConditional(const Node& node) const {
    return ConditionOf(node) != LiveConditions::kAlways || IsSwitch(node);
  }
  // Nodes for which this is equal are live or dead together.
  LiveConditions::Id ConditionOf(const Node& node) const { return conditions_.Of(node); }
  // Whether the node has an effect, or waits for one.
  bool FollowsEffect(const Node& node) const { return facts_[node.id()].follows_effect; }
  // Whether the node has an effect, or one waits for it.
  bool PrecedesEffect(const Node& node) const { return facts_[node.id()].precedes_effect; }

  // Whether `user` must wait for `source` even if it no longer reads it, and even if something else
  // makes `source` run.
  bool MustWait(const Node& user, const Node& source) const {
    return IsConditional(source) || (FollowsEffect(source) && facts_[user.id()].precedes_effect);
  }

 private:
  struct Facts {
    bool follows_effect = false;
    bool precedes_effect = false;
  };

  // Looks only at the node and its inputs.
  Facts FactsOf(const Node& node) const;

  const CallGraph& calls_;
  LiveConditions conditions_;
  std::vector<Facts> facts_;
};

}  // namespace planish
