#include "offline/pins.h"

#include "core/status.h"
#include "core/suggest.h"
#include "graph/inference.h"
#include "graph/names.h"
#include "passes/rewrite/edits.h"

namespace planish {
namespace {

absl::StatusOr<Value*> FindValue(const Graph& graph, const std::string& tensor) {
  const TensorName name = TensorName::Parse(tensor);
  std::vector<absl::string_view> names;
  for (const Node* node : graph.Operations()) {
    names.push_back(node->name());
    if (node->name() != name.node) continue;
    if (name.port >= node->num_outputs())
      return OutOfRange(node->Describe(), " has no output ", name.port);
    if (node->Has(kDeclaresVariable) || IsHandle(node->output(name.port)->dtype())) {
      return InvalidArgument(node->Describe(), " is state; pin the node that reads it");
    }
    return node->output(name.port);
  }
  return NotFound("the model has no input or node '", name.node, "'",
                  SuggestNames(name.node, names));
}

bool Names(const Endpoint& endpoint, const std::string& tensor) {
  const TensorName own = TensorName::Parse(endpoint.tensor);
  const TensorName other = TensorName::Parse(tensor);
  return own.node == other.node && own.port == other.port;
}

// A node with other outputs stays, and keeps its name.
absl::Status Replace(Module& module, Value* value, absl::string_view op, AttrMap attrs) {
  Node& node = *value->node();
  ASSIGN_OR_RETURN(Node * source,
                   InsertStandIn(*module.ops, module.main, node, op, {}, std::move(attrs)));
  if (node.num_outputs() > 1) {
    source->set_name(absl::StrCat(node.name(), "/pinned_", value->index()));
    value->ReplaceAllUsesWith(source->output());
  } else {
    node.ReplaceAllUsesWith(source);
    module.main.Erase(&node);
  }
  UpdateShapes(module.main);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<TensorType> TypeOfTensor(const Model& model, const std::string& tensor) {
  ASSIGN_OR_RETURN(const Value* value, FindValue(model.module.main, tensor));
  return value->type();
}

absl::Status PinValue(Model& model, const std::string& tensor, const Tensor& value) {
  ASSIGN_OR_RETURN(Value * pinned, FindValue(model.module.main, tensor));
  if (value.dtype() != pinned->dtype() || !value.shape().IsCompatibleWith(pinned->shape())) {
    return InvalidArgument("the value is ", value.type().ToString(), ", but the model takes ",
                           pinned->type().ToString());
  }
  for (auto& [key, signature] : model.signatures) {
    std::erase_if(signature.inputs, [&](const Endpoint& input) { return Names(input, tensor); });
  }
  return Replace(model.module, pinned, "Const", {{"value", value}});
}

absl::Status PinShape(Model& model, const std::string& tensor, const Shape& shape) {
  ASSIGN_OR_RETURN(Value * pinned, FindValue(model.module.main, tensor));
  const Node& node = *pinned->node();
  const std::optional<Shape> merged =
      node.Has(kFeedable) ? shape.MergedWith(pinned->shape()) : shape;
  if (!merged) return InvalidArgument("the model takes ", pinned->shape().ToString());
  if (node.num_outputs() > 1) {
    return InvalidArgument(node.Describe(),
                           " has several outputs, so no placeholder can take its name");
  }
  for (auto& [key, signature] : model.signatures) {
    for (Endpoint& input : signature.inputs) {
      if (!Names(input, tensor)) continue;
      input.type.shape = *merged;
      input.default_value = Tensor();
    }
  }
  return Replace(model.module, pinned, "Placeholder",
                 {{"dtype", pinned->dtype()}, {"shape", *merged}});
}

}  // namespace planish
