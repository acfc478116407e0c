#include "passes/rewrite/edits.h"

#include <algorithm>
#include <utility>

#include "core/status.h"
#include "graph/builder.h"
#include "graph/inference.h"

namespace planish {

absl::StatusOr<Node*> InsertStandIn(const OpRegistry& ops, Graph& graph, Node& original,
                                    absl::string_view op_name, absl::Span<Value* const> inputs,
                                    AttrMap attrs, Node* position) {
  const OpDef* op = ops.Find(op_name);
  if (op == nullptr) return NotFound("unknown op ", op_name);
  absl::StatusOr<NodeSpec> spec =
      MakeNodeSpec(*op, original.name(), std::move(attrs), DTypesOf(inputs));
  if (!spec.ok()) return WithContext(spec.status(), "rewriting ", original.Describe());
  spec->origins = original.origins();
  Node* node = graph.Insert(*std::move(spec), inputs, position != nullptr ? position : &original);
  UpdateShapes(*node);
  return node;
}

absl::Status ReplaceWithWait(const OpRegistry& ops, Graph& graph, Node& node) {
  ASSIGN_OR_RETURN(Node * wait, InsertStandIn(ops, graph, node, "NoOp", {}));
  wait->AddControlInputs(PredecessorsOf(node));
  node.ReplaceAllUsesWith(wait);
  graph.Erase(&node);
  return absl::OkStatus();
}

int DropControlInputs(Node& node, absl::FunctionRef<bool(const Node&)> is_idle) {
  NodeList sources = node.control_inputs();
  const auto idle = std::ranges::remove_if(sources, [&](Node* source) { return is_idle(*source); });
  const int dropped = static_cast<int>(idle.size());
  if (dropped == 0) return 0;
  sources.erase(idle.begin(), idle.end());
  node.ClearControlInputs();
  node.AddControlInputs(sources);
  return dropped;
}

NodeList PredecessorsOf(const Node& node) {
  NodeList sources;
  node.ForEachPredecessor([&](Node* source) { sources.push_back(source); });
  RemoveDuplicates(sources);
  return sources;
}

}  // namespace planish
