#include "passes/algebra/cse.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"
#include "core/weight_file.h"
#include "graph/call_graph.h"
#include "graph/control_flow.h"

namespace planish {
namespace {

// A node's edges as (source id, port), in a canonical order.
using Edges = absl::InlinedVector<std::pair<int, int>, 4>;

Edges CanonicalEdges(const Node& node) {
  constexpr int kControlPort = -1;
  Edges edges;
  for (const Value* input : node.inputs()) edges.emplace_back(input->node()->id(), input->index());
  if (node.Has(kCommutative)) std::ranges::sort(edges);
  for (const Node* source : node.control_inputs()) edges.emplace_back(source->id(), kControlPort);
  std::sort(edges.begin() + node.num_inputs(), edges.end());
  return edges;
}

// A node, compared by what it computes.
class Expression {
 public:
  explicit Expression(Node* node)
      : node_(node), hash_(absl::HashOf(&node->op(), node->attrs(), CanonicalEdges(*node))) {}

  Node* node() const { return node_; }

  bool operator==(const Expression& other) const {
    return hash_ == other.hash_ && &node_->op() == &other.node_->op() &&
           CanonicalEdges(*node_) == CanonicalEdges(*other.node_) &&
           node_->attrs() == other.node_->attrs();
  }

  template <typename H>
  friend H AbslHashValue(H state, const Expression& expression) {
    return H::combine(std::move(state), expression.hash_);
  }

 private:
  Node* node_;
  size_t hash_;
};

// A node's inputs have been merged by the time that it is reached, so one sweep finds everything.
int MergeTwins(Graph& graph, const CallGraph& calls) {
  int merged = 0;
  absl::flat_hash_set<Expression> seen;
  seen.reserve(graph.num_operations());
  for (Node* node : graph.Operations()) {
    if (node->Has(kFeedable) || calls.HasEffects(*node) || IsFrameControl(*node)) continue;
    Node* first = seen.insert(Expression(node)).first->node();
    if (first == node || graph.IsControlResult(*node)) continue;
    first->AddOriginsOf(*node);
    node->ReplaceAllUsesWith(first);
    // Comparing has read all of a weight that nothing reads again.
    if (node->Has(kConstant)) DropPages(*node->output()->constant());
    graph.Erase(node);
    ++merged;
  }
  return merged;
}

}  // namespace

absl::StatusOr<bool> EliminateCommonSubexpressions(Module& module, PassContext& context) {
  const CallGraph calls(module);
  return RewriteEachGraph(module, [&](Graph& graph) -> absl::StatusOr<bool> {
    const int merged = MergeTwins(graph, calls);
    if (merged > 0) context.Count("nodes merged", merged);
    return merged > 0;
  });
}

}  // namespace planish
