#include "passes/prepare/drop_asserts.h"

#include "core/status.h"
#include "passes/analysis/dependences.h"
#include "passes/rewrite/edits.h"

namespace planish {
namespace {

bool IsCheck(const OpDef& op) { return op.Has(kCheck); }

// Each stand-in waits for all that the check did, until DropIdleWaits knows better.
absl::StatusOr<bool> Disarm(const OpRegistry& ops, Graph& graph, PassContext& context) {
  for (Node* check : graph.Operations()) {
    if (!IsCheck(check->op())) continue;
    context.Count("checks dropped");
    if (check->num_outputs() == 0) {
      RETURN_IF_ERROR(ReplaceWithWait(ops, graph, *check));
      continue;
    }
    ASSIGN_OR_RETURN(Node * stand_in,
                     InsertStandIn(ops, graph, *check, "Identity", check->inputs().first(1)));
    stand_in->AddControlInputs(check->control_inputs());
    check->ReplaceAllUsesWith(stand_in);
    graph.Erase(check);
  }
  return true;
}

void DropIdleWaits(Graph& graph, const CallGraph& calls, bool keeps_targets) {
  const Dependences dependences(graph, calls);
  for (Node& node : graph) {
    if (keeps_targets && &node == graph.return_node()) continue;
    DropControlInputs(node, [&](const Node& source) {
      return !dependences.FollowsEffect(source) && !dependences.IsConditional(source);
    });
  }
}

}  // namespace

absl::StatusOr<bool> DropAsserts(Module& module, PassContext& context) {
  ASSIGN_OR_RETURN(const bool disarmed, RewriteGraphsWith(IsCheck, module, [&](Graph& graph) {
                     return Disarm(*module.ops, graph, context);
                   }));
  if (!disarmed) return false;
  const CallGraph calls(module);
  for (Graph* graph : module.Graphs()) DropIdleWaits(*graph, calls, graph == &module.main);
  return true;
}

}  // namespace planish
