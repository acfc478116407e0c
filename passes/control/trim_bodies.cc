#include "passes/control/trim_bodies.h"

#include <algorithm>
#include <map>

#include "absl/container/flat_hash_set.h"
#include "core/status.h"
#include "graph/control_flow.h"
#include "passes/analysis/body_users.h"
#include "passes/analysis/dependences.h"

namespace planish {
namespace {

using Mask = std::vector<bool>;

// Finds the parameters that some nodes of a graph need. It looks at each node once in all.
class NeedMarker {
 public:
  explicit NeedMarker(const Graph& graph) : is_needed_(graph), positions_(graph, -1) {
    for (int i = 0; i < std::ssize(graph.parameters()); ++i) positions_[graph.parameters()[i]] = i;
  }

  // Adds the positions of those that it has not reached before.
  void Mark(const Node* root, std::vector<int>& parameters) {
    for (std::vector<const Node*> pending = {root}; !pending.empty();) {
      const Node* node = pending.back();
      pending.pop_back();
      if (std::exchange(is_needed_[node], true)) continue;
      if (positions_[node] >= 0) parameters.push_back(positions_[node]);
      node->ForEachPredecessor([&](const Node* source) { pending.push_back(source); });
    }
  }

 private:
  NodeMap<bool> is_needed_;
  NodeMap<int> positions_;
};

class Trimmer {
 public:
  Trimmer(Module& module, PassContext& context)
      : module_(module), context_(context), calls_(module) {}

  absl::StatusOr<bool> Run() {
    for (const BodyUsers& group : FindBodyUsers(module_, calls_)) {
      // Trimming a function erases nodes, which later groups may point to.
      const auto is_stale = [&](const BodyUsers::User& user) {
        return trimmed_.contains(user.graph);
      };
      if (std::ranges::none_of(group.users, is_stale)) RETURN_IF_ERROR(Trim(group));
    }
    return !trimmed_.empty();
  }

 private:
  // Which arguments and which results stay. A loop's two are equal.
  struct Kept {
    Mask arguments;
    Mask results;
  };

  absl::Status Trim(const BodyUsers& group) {
    const Kept kept = Decide(group);
    const int64_t arguments = std::ranges::count(kept.arguments, false);
    const int64_t results = std::ranges::count(kept.results, false);
    if (arguments + results == 0) return absl::OkStatus();
    const bool is_loop = IsLoop(*group.users[0].node);
    for (Graph* body : group.bodies) {
      if (!is_loop || body != group.bodies[0]) DropResults(*body, kept.results);
      body->EraseUnreachable();
      body->KeepParameters(kept.arguments);
      trimmed_.insert(body);
    }
    for (const auto& [graph, node] : group.users) RETURN_IF_ERROR(TrimUser(*graph, *node, kept));
    if (arguments > 0) context_.Count(is_loop ? "loop variables" : "arguments", arguments);
    if (results > 0 && !is_loop) context_.Count("results", results);
    return absl::OkStatus();
  }

  Kept Decide(const BodyUsers& group) {
    const Node& first = *group.users[0].node;
    const bool is_loop = IsLoop(first);
    Kept kept{Mask(ArgumentsOf(first).size()), Mask(first.num_outputs())};
    std::vector<int> needed;
    for (const auto& [graph, node] : group.users) {
      for (int i = 0; i < node->num_outputs(); ++i) {
        if (!node->output(i)->uses().empty()) kept.results[i] = true;
      }
      // A control edge can't tell one side of a Switch from the other.
      for (int i = 0; i < std::ssize(kept.arguments); ++i) {
        if (IsDataflowControl(*ArgumentsOf(*node)[i]->node())) needed.push_back(i);
      }
    }
    for (const Graph* body : group.bodies) {
      NeedMarker marker(*body);
      for (const Node* target : body->control_results()) marker.Mark(target, needed);
      const bool is_condition = is_loop && body == group.bodies[0];
      for (int i = 0; i < std::ssize(body->results()); ++i) {
        const Node* source = body->results()[i]->node();
        if (is_condition || kept.results[i] || MustRun(*body, *source)) marker.Mark(source, needed);
        if (is_loop && !is_condition && kept.results[i]) needed.push_back(i);
      }
      // What a variable needs is needed too.
      for (size_t next = 0; is_loop && !is_condition && next < needed.size(); ++next) {
        marker.Mark(body->results()[needed[next]]->node(), needed);
      }
    }
    for (const int position : needed) kept.arguments[position] = true;
    if (is_loop) kept.results = kept.arguments;
    return kept;
  }

  void DropResults(Graph& body, const Mask& is_kept) {
    for (size_t i = 0; i < is_kept.size(); ++i) {
      Node* source = body.results()[i]->node();
      if (!is_kept[i] && MustRun(body, *source)) body.AddControlResult(source);
    }
    body.KeepResults(is_kept);
  }

  absl::Status TrimUser(Graph& graph, Node& node, const Kept& kept) {
    const absl::Span<Value* const> arguments = ArgumentsOf(node);
    ValueList inputs(node.inputs().begin(), node.inputs().end() - std::ssize(arguments));
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (kept.arguments[i]) {
        inputs.push_back(arguments[i]);
      } else if (MustRun(graph, *arguments[i]->node())) {
        node.AddControlInput(arguments[i]->node());
      }
    }
    std::vector<int> ports;
    for (int i = 0; i < node.num_outputs(); ++i) {
      if (kept.results[i]) ports.push_back(i);
    }
    ASSIGN_OR_RETURN(const Node* trimmed, ChangeSignature(graph, node, inputs, ports));
    if (const auto known = dependences_.find(&graph); known != dependences_.end()) {
      known->second.Add(*trimmed);
    }
    return absl::OkStatus();
  }

  // Whether the node tells of an effect, or of being dead, even when its value is not wanted.
  bool MustRun(const Graph& graph, const Node& node) {
    if (IsAlwaysReady(graph, node)) return false;
    const Dependences& facts = dependences_.try_emplace(&graph, graph, calls_).first->second;
    return facts.FollowsEffect(node) || facts.IsConditional(node);
  }

  Module& module_;
  PassContext& context_;
  const CallGraph calls_;
  std::map<const Graph*, Dependences> dependences_;
  absl::flat_hash_set<const Graph*> trimmed_;
};

}  // namespace

absl::StatusOr<bool> TrimBodies(Module& module, PassContext& context) {
  // Each sweep goes one function deeper, or one further out.
  constexpr int kMaxSweeps = 16;
  int sweeps = 0;
  while (!module.functions.empty() && sweeps < kMaxSweeps) {
    ASSIGN_OR_RETURN(const bool changed, Trimmer(module, context).Run());
    if (!changed) break;
    for (Graph* graph : module.Graphs()) graph->EraseUnreachable();
    ++sweeps;
  }
  return sweeps > 0;
}

}  // namespace planish
