#include "offline/tensorflow_quirks.h"

#include "core/status.h"
#include "graph/builder.h"
#include "graph/control_flow.h"

namespace planish {
namespace {

// Passes an input of `node` through a new node of `op`, which declares `shape` for it.
absl::Status Redeclare(Module& module, Node& node, int input, const char* op, const Shape& shape) {
  ASSIGN_OR_RETURN(const Node* declared, GraphBuilder(*module.ops, module.main, &node)
                                             .Add(op, absl::StrCat(node.name(), "/input_", input),
                                                  {node.input(input)}, {{"shape", shape}}));
  node.SetInput(input, declared->output());
  return absl::OkStatus();
}

// A dense table is restored from matrices, but TensorFlow's shape rule wants vectors. It loads the
// graph only if it can't see their rank, as it can't when they come from a checkpoint.
absl::Status HideRanks(Module& module, Node& import) {
  for (const int input : {1, 2}) {
    if (import.input(input)->shape().rank() <= 1) continue;
    RETURN_IF_ERROR(Redeclare(module, import, input, "PlaceholderWithDefault", Shape::Unranked()));
  }
  return absl::OkStatus();
}

// A lowered Assign validates its shape, but AssignVariableOp can't before TensorFlow 2.8.
absl::Status ValidateShapeApart(Module& module, Node& assignment) {
  const Node* handle = assignment.input(0)->node();
  while (handle->Is("Identity") || IsEnter(*handle) || IsSwitch(*handle))
    handle = handle->input(0)->node();
  if (!handle->Is("VarHandleOp")) return absl::OkStatus();
  const Shape& shape = handle->attrs().Get<Shape>("shape");
  if (!shape.is_static()) return absl::OkStatus();
  assignment.mutable_attrs().Set("validate_shape", false);
  if (assignment.input(1)->shape() == shape) return absl::OkStatus();
  return Redeclare(module, assignment, 1, "EnsureShape", shape);
}

}  // namespace

absl::Status AdaptToTensorFlow(Module& module) {
  for (Node* node : module.main.Operations()) {
    if (node->op().name() == "LookupTableImportV2") RETURN_IF_ERROR(HideRanks(module, *node));
    if (node->Is("AssignVariableOp") && node->attrs().HasFlag("validate_shape"))
      RETURN_IF_ERROR(ValidateShapeApart(module, *node));
  }
  return absl::OkStatus();
}

}  // namespace planish
