#include "passes/algebra/forward_identities.h"

#include <algorithm>

#include "graph/inference.h"
#include "passes/analysis/dependences.h"
#include "passes/rewrite/edits.h"

namespace planish {
namespace {

// A view keeps the number of elements, which settles one unknown dimension but not two.
bool KeepsShape(const Node& view) {
  const Shape& shape = view.input(0)->shape();
  if (!shape.has_rank() || shape != view.output()->shape()) return false;
  const auto unknown = std::ranges::count(shape.dims(), kUnknownDim);
  return unknown == 0 || (unknown == 1 && std::ranges::count(shape.dims(), 0) == 0);
}

// Whether waiting for the view tells more than waiting for its source would: which side of a Switch
// is live.
bool IsPivot(const Node& view, const Node& source) {
  return IsSwitch(source) && !view.control_uses().empty();
}

bool HasUserBesides(const Value& value, const Node& user) {
  return std::ranges::any_of(value.uses(), [&](const Use& use) { return use.user != &user; });
}

class Forwarder {
 public:
  Forwarder(Graph& graph, const CallGraph& calls, PassContext& context)
      : graph_(graph), dependences_(graph, calls), context_(context) {}

  bool Run() {
    bool changed = false;
    for (Node* node : graph_.Operations()) {
      // A reader may now see a constant, which tells it more.
      if (changed && !std::ranges::all_of(node->outputs(), &TensorType::is_static, &Value::type))
        UpdateShapes(*node);
      const int dropped = DropControlInputs(
          *node, [&](const Node& source) { return IsAlwaysReady(graph_, source); });
      if (dropped > 0) {
        context_.Count("control edges dropped", dropped);
        changed = true;
      }
      if (CanForward(*node)) {
        Forward(node);
        changed = true;
      }
    }
    return changed;
  }

 private:
  bool CanForward(const Node& node) const {
    if (!node.Has(kView) || node.Has(kStateful) || node.num_outputs() == 0) return false;
    if (node.has_control_inputs() || graph_.IsControlResult(node)) return false;
    if (!node.Has(kIdentity) && !KeepsShape(node)) return false;
    for (int i = 0; i < node.num_inputs(); ++i) {
      const Value* input = node.input(i);
      if (i >= node.num_outputs()) {
        // A shape that comes at run time may be wrong, and then the view must fail.
        if (input->constant() == nullptr || !IsAlwaysReady(graph_, *input->node())) return false;
      } else if (input->node()->Has(kOpaque) || input->dtype() != node.output(i)->dtype() ||
                 IsPivot(node, *input->node())) {
        return false;
      }
    }
    return node.num_outputs() == 1 || !IsBarrier(node);
  }

  // Each output of an IdentityN waits for all its inputs, and makes them run.
  bool IsBarrier(const Node& node) const {
    if (!node.control_uses().empty()) return true;
    for (int i = 0; i < node.num_inputs(); ++i) {
      const Value& input = *node.input(i);
      if (IsAlwaysReady(graph_, *input.node())) continue;
      const bool still_runs = !node.output(i)->uses().empty() || HasUserBesides(input, node);
      if (!still_runs) return true;
      if (dependences_.MustWait(node, *input.node())) return !OnlyOneInputCounts(node);
    }
    return false;
  }

  // Whether only the first output is used, and its input is computed from all the others. That is
  // how a custom gradient wraps its function.
  bool OnlyOneInputCounts(const Node& node) const {
    const absl::Span<Value* const> operands = node.input(0)->node()->inputs();
    for (int i = 1; i < node.num_inputs(); ++i) {
      const Value* input = node.input(i);
      const bool is_implied = IsAlwaysReady(graph_, *input->node()) ||
                              std::ranges::find(operands, input) != operands.end();
      if (!is_implied || !node.output(i)->uses().empty()) return false;
    }
    return true;
  }

  void Forward(Node* node) {
    for (int i = 0; i < node->num_outputs(); ++i) {
      node->output(i)->ReplaceAllUsesWith(node->input(i));
    }
    node->ReplaceControlUsesWith(node->input(0)->node());
    graph_.Erase(node);
    context_.Count("nodes forwarded");
  }

  Graph& graph_;
  const Dependences dependences_;
  PassContext& context_;
};

}  // namespace

absl::StatusOr<bool> ForwardIdentities(Module& module, PassContext& context) {
  const CallGraph calls(module);
  return RewriteEachGraph(module, [&](Graph& graph) -> absl::StatusOr<bool> {
    const bool has_views = graph.HasOp([](const OpDef& op) { return op.Has(kView); });
    if (!has_views && std::ranges::none_of(graph, &Node::has_control_inputs)) return false;
    return Forwarder(graph, calls, context).Run();
  });
}

}  // namespace planish
