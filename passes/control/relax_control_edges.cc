#include "passes/control/relax_control_edges.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "graph/names.h"
#include "passes/analysis/dependences.h"
#include "passes/rewrite/edits.h"

namespace planish {
namespace {

// It can't fail, and has no effect.
bool IsInert(const Node& node) {
  return node.Has(kConstant | kIdentity) || (node.Is("NoOp") && !node.Has(kOpaque));
}

class Relaxer {
 public:
  Relaxer(Graph& graph, const CallGraph& calls)
      : graph_(graph),
        calls_(calls),
        nodes_(graph.Operations()),
        dependences_(graph, calls),
        facts_(graph) {}

  int Run(bool keeps_targets) {
    FindWhoNeedsWhat(keeps_targets);
    for (const Node* parameter : graph_.parameters()) facts_[parameter].is_idle = true;
    int dropped = 0;
    for (Node* node : nodes_) {
      dropped += Relax(*node);
      facts_[node].is_idle =
          IsInert(*node) && std::ranges::all_of(PredecessorsOf(*node), [&](const Node* source) {
            return facts_[source].is_idle;
          });
    }
    return keeps_targets ? dropped : dropped + Relax(*graph_.return_node());
  }

 private:
  // A bit for each result and target, since an exported graph is run for any few of them.
  using Ends = uint64_t;
  // Stands for all those that have no bit of their own.
  static constexpr int kOtherEnds = 63;

  struct Facts {
    // Those that are computed from the node, and those that need it in any way.
    Ends computed = 0;
    Ends needing = 0;
    // It is not inert, or something that waits for it is not.
    bool precedes_work = false;
    // It is inert, and so is all that it waits for.
    bool is_idle = false;
  };

  void FindWhoNeedsWhat(bool has_targets) {
    NodeList ends = has_targets ? graph_.control_results() : NodeList();
    const int targets = static_cast<int>(ends.size());
    for (const Value* result : graph_.results()) ends.push_back(result->node());
    Facts& all = facts_[graph_.return_node()];
    // The ports of one fetched node are one end, as they are again once its name is restored.
    absl::flat_hash_map<absl::string_view, int> first_port;
    for (int i = 0; i < std::ssize(ends); ++i) {
      int end = i;
      if (has_targets && i >= targets) {
        const TensorName name = TensorName::Parse(graph_.result_names()[i - targets]);
        if (!name.node.empty()) end = first_port.try_emplace(name.node, i).first->second;
      }
      const Ends bit = Ends{1} << std::min(end, kOtherEnds);
      facts_[ends[i]].computed |= bit;
      facts_[ends[i]].needing |= bit;
      all.needing |= bit;
    }
    if (!has_targets) {
      for (const Node* node : graph_.control_results()) facts_[node].needing = all.needing;
    }
    for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node) {
      Facts& facts = facts_[*node];
      facts.precedes_work |= !IsInert(**node);
      for (const Value* input : (*node)->inputs()) facts_[input->node()].computed |= facts.computed;
      (*node)->ForEachPredecessor([&](const Node* source) {
        facts_[source].needing |= facts.needing;
        facts_[source].precedes_work |= facts.precedes_work;
      });
    }
  }

  int Relax(Node& user) {
    const Facts& waiting = facts_[&user];
    return DropControlInputs(user, [&](const Node& source) {
      const Facts& awaited = facts_[&source];
      if (awaited.is_idle) return true;
      if (awaited.computed == 0 || calls_.HasEffects(source) ||
          dependences_.IsConditional(source) || dependences_.PrecedesEffect(user)) {
        return false;
      }
      if (!dependences_.FollowsEffect(source)) return true;
      // The effect must still happen for each end, and before any work that it guards.
      const Ends certain = awaited.computed & ~(Ends{1} << kOtherEnds);
      return !waiting.precedes_work && (waiting.needing & ~certain) == 0;
    });
  }

  Graph& graph_;
  const CallGraph& calls_;
  const std::vector<Node*> nodes_;
  const Dependences dependences_;
  NodeMap<Facts> facts_;
};

}  // namespace

absl::StatusOr<bool> RelaxControlEdges(Module& module, PassContext& context) {
  const CallGraph calls(module);
  return RewriteEachGraph(module, [&](Graph& graph) -> absl::StatusOr<bool> {
    const auto waits = [](const Node& node) { return node.has_control_inputs(); };
    if (std::ranges::none_of(graph, waits)) return false;
    const int dropped = Relaxer(graph, calls).Run(&graph == &module.main);
    if (dropped > 0) context.Count("control edges dropped", dropped);
    return dropped > 0;
  });
}

}  // namespace planish
