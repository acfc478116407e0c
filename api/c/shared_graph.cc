#include "api/c/shared_graph.h"

#include <utility>

#include "core/status.h"
#include "graph/append_module.h"
#include "graph/inference.h"
#include "ops/builtin_ops.h"

namespace planish::c {

Value* ValueOf(TF_Output output) {
  const bool exists = output.oper != nullptr && output.index >= 0 &&
                      output.index < output.oper->node->num_outputs();
  return exists ? output.oper->node->output(output.index) : nullptr;
}

absl::Status SharedGraph::Import(LoadedModel loaded, const std::string& prefix,
                                 absl::Span<const InputMapping> mappings) {
  const std::lock_guard lock(mutex_);
  const std::vector<Node*> nodes = loaded.model.module.main.Operations();
  absl::flat_hash_map<absl::string_view, Node*> by_name;
  for (Node* node : nodes) {
    RETURN_IF_ERROR(CheckNameIsFree(prefix + node->name()));
    if (!mappings.empty()) by_name[node->name()] = node;
  }
  std::vector<std::pair<const Value*, Value*>> replacements;
  for (const auto& [name, index, replacement] : mappings) {
    ASSIGN_OR_RETURN(Value * value, OwnValue(replacement));
    const auto entry = by_name.find(name);
    // TensorFlow passes over these too.
    if (entry == by_name.end() || index < 0 || index >= entry->second->num_outputs()) continue;
    const Value* mapped = entry->second->output(index);
    if (mapped->dtype() != value->dtype()) {
      return InvalidArgument("'", name, ":", index, "' is ", DTypeName(mapped->dtype()),
                             ", but is mapped to ", DTypeName(value->dtype()));
    }
    replacements.emplace_back(mapped, value);
  }

  OutputShapes declared = DeclaredShapes(loaded);
  if (!model_ && prefix.empty()) {
    model_ = std::move(loaded.model);
    for (Node* node : nodes) Register(node, declared[node->name()]);
    return absl::OkStatus();
  }
  Module& module = ModuleToGrow();
  ASSIGN_OR_RETURN(
      const NodeMap<Node*> copies,
      AppendModule(loaded.model.module, {prefix, FreeStem(module, "imported")}, module));
  for (const auto& [mapped, value] : replacements)
    copies[mapped->node()]->output(mapped->index())->ReplaceAllUsesWith(value);
  for (const Node* node : nodes) {
    if (!mappings.empty()) UpdateShapes(*copies[node]);
    Register(copies[node], mappings.empty() ? declared[node->name()] : std::vector<Shape>());
  }
  return absl::OkStatus();
}

absl::StatusOr<TF_Operation*> SharedGraph::Add(NodeSpec spec, absl::Span<const TF_Output> inputs,
                                               absl::Span<TF_Operation* const> control_inputs) {
  const std::lock_guard lock(mutex_);
  RETURN_IF_ERROR(CheckNameIsFree(spec.name));
  for (const TF_Operation* source : control_inputs) RETURN_IF_ERROR(CheckOwns(source));
  ValueList values;
  OperandList operands;
  for (const TF_Output input : inputs) {
    ASSIGN_OR_RETURN(Value * value, OwnValue(input));
    values.push_back(value);
    operands.push_back({{value->dtype(), shapes_.at(value)}, value->constant()});
  }
  // Shapes that can't be right are an error now, as in TensorFlow.
  RETURN_IF_ERROR(InferTypes(Node(0, spec), operands).status());

  Node* node = ModuleToGrow().main.Insert(std::move(spec), values);
  for (const TF_Operation* source : control_inputs) node->AddControlInput(source->node);
  UpdateShapes(*node);
  return Register(node, {});
}

SharedGraph::Snapshot SharedGraph::TakeSnapshot() const {
  const std::lock_guard lock(mutex_);
  return {model_ ? model_->Clone() : Model{Module(BuiltinOps())}, operations_.size()};
}

TF_Operation* SharedGraph::Find(absl::string_view name) const {
  const std::lock_guard lock(mutex_);
  const auto entry = by_name_.find(name);
  return entry != by_name_.end() ? entry->second : nullptr;
}

TF_Operation* SharedGraph::At(size_t position) {
  const std::lock_guard lock(mutex_);
  return position < operations_.size() ? &operations_[position] : nullptr;
}

TF_Operation* SharedGraph::OperationOf(const Node* node) const {
  const std::lock_guard lock(mutex_);
  return by_node_.at(node);
}

absl::Status SharedGraph::CheckOwns(const TF_Operation* operation) const {
  if (operation == nullptr) return InvalidArgument("an operation is null");
  if (operation->graph == this) return absl::OkStatus();
  return InvalidArgument("operation '", operation->node->name(), "' is of another graph");
}

absl::StatusOr<Value*> SharedGraph::OwnValue(TF_Output output) const {
  RETURN_IF_ERROR(CheckOwns(output.oper));
  if (Value* value = ValueOf(output)) return value;
  return OutOfRange("operation '", output.oper->node->name(), "' has no output ", output.index);
}

std::vector<TF_Input> SharedGraph::ConsumersOf(const Value& value) const {
  const std::lock_guard lock(mutex_);
  std::vector<TF_Input> consumers;
  for (const Use& use : value.uses()) consumers.push_back({by_node_.at(use.user), use.index});
  return consumers;
}

std::vector<TF_Operation*> SharedGraph::ControlUsersOf(const Node& node) const {
  const std::lock_guard lock(mutex_);
  std::vector<TF_Operation*> users;
  for (const Use& use : node.control_uses()) users.push_back(by_node_.at(use.user));
  return users;
}

Shape SharedGraph::ShapeOf(const Value& value) const {
  const std::lock_guard lock(mutex_);
  return shapes_.at(&value);
}

absl::Status SharedGraph::RefineShape(const Value& value, const Shape& shape) {
  const std::lock_guard lock(mutex_);
  Shape& known = shapes_.at(&value);
  if (!known.IsCompatibleWith(shape))
    return InvalidArgument("the shape is ", known.ToString(), ", not ", shape.ToString());
  known = known.MergedWith(shape).value_or(known);
  return absl::OkStatus();
}

absl::Status SharedGraph::CheckNameIsFree(const std::string& name) const {
  if (!by_name_.contains(name)) return absl::OkStatus();
  return InvalidArgument("the graph has a node '", name, "' already");
}

Module& SharedGraph::ModuleToGrow() {
  if (!model_) model_ = Model{Module(BuiltinOps())};
  // What is added has not been simplified.
  model_->ahead_of_time_ms.reset();
  return model_->module;
}

TF_Operation* SharedGraph::Register(Node* node, absl::Span<const Shape> declared) {
  AddKnownShapes(*node, declared, shapes_);
  TF_Operation& operation = operations_.emplace_back(TF_Operation{this, node, operations_.size()});
  return by_name_[node->name()] = by_node_[node] = &operation;
}

}  // namespace planish::c
