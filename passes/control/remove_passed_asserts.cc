#include "passes/control/remove_passed_asserts.h"

#include "core/status.h"
#include "passes/rewrite/edits.h"

namespace planish {
namespace {

bool IsAssert(const OpDef& op) { return op.name() == "Assert"; }

bool IsTrue(const Value& condition) {
  const Tensor* value = condition.constant();
  return value != nullptr && value->type() == TensorType{DType::kBool, Shape()} &&
         *value->data<bool>();
}

}  // namespace

absl::StatusOr<bool> RemovePassedAsserts(Module& module, PassContext& context) {
  return RewriteGraphsWith(IsAssert, module, [&](Graph& graph) -> absl::StatusOr<bool> {
    bool changed = false;
    for (Node* check : graph.Operations()) {
      if (!IsAssert(check->op()) || !IsTrue(*check->input(0))) continue;
      RETURN_IF_ERROR(ReplaceWithWait(*module.ops, graph, *check));
      context.Count("asserts removed");
      changed = true;
    }
    return changed;
  });
}

}  // namespace planish
