#include "graph/inference.h"

#include <algorithm>

#include "core/limits.h"
#include "core/status.h"

namespace planish {

OperandList OperandsOf(const Node& node) {
  OperandList operands;
  for (const Value* input : node.inputs()) {
    // A rule may read a value by the operand's shape, so the two must agree.
    const Tensor* value = input->constant();
    operands.push_back({value != nullptr ? value->type() : input->type(), value});
  }
  return operands;
}

OperandList OperandsOf(absl::Span<const Tensor* const> tensors) {
  OperandList operands;
  for (const Tensor* tensor : tensors) operands.push_back({tensor->type(), tensor});
  return operands;
}

TypeVector OutputTypesOf(const Node& node) {
  TypeVector types;
  for (int i = 0; i < node.num_outputs(); ++i) types.push_back(node.output(i)->type());
  return types;
}

absl::StatusOr<TypeVector> InferTypes(const Node& node, absl::Span<const Operand> operands) {
  TypeVector types = OutputTypesOf(node);
  if (!node.op().shape_rule) return types;
  for (TensorType& type : types) type.shape = Shape::Unranked();
  const auto has_rank = [](const Operand& operand) { return operand.type.shape.has_rank(); };
  if (!node.Has(kAcceptsUnranked) && !std::ranges::all_of(operands, has_rank)) return types;

  OpContext context(node.attrs(), operands, absl::MakeSpan(types));
  RETURN_IF_ERROR(node.op().shape_rule(context));
  for (const TensorType& type : types) {
    RETURN_IF_ERROR(limits::rank.Check(type.shape.rank(), "the rank"));
    RETURN_IF_ERROR(CheckStridesIfEmpty(type.shape.dims()));
  }
  return types;
}

bool HasStaticOperands(const Node& node, absl::Span<const Operand> operands) {
  const absl::StatusOr<std::vector<Port>> ports = node.op().signature.InputPorts(node.attrs());
  if (!ports.ok() || ports->size() != operands.size()) return false;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!operands[i].type.is_static()) return false;
    if ((*ports)[i].arg->is_static && operands[i].value == nullptr) return false;
  }
  return true;
}

void UpdateShapes(Node& node) {
  if (!node.op().shape_rule) return;
  absl::StatusOr<TypeVector> types = InferTypes(node, OperandsOf(node));
  for (int i = 0; i < node.num_outputs(); ++i) {
    Value* output = node.output(i);
    output->set_type(types.ok() ? std::move((*types)[i]) : TensorType{output->dtype()});
  }
}

void UpdateShapes(Graph& graph) {
  for (Node& node : graph) UpdateShapes(node);
}

}  // namespace planish
