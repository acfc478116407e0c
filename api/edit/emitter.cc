#include "api/edit/emitter.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "api/edit/fitting.h"
#include "core/status.h"
#include "graph/builder.h"
#include "graph/inference.h"

namespace planish::edit {
namespace {

// What each input must be, as far as the attributes and the other inputs say. A null input is a
// literal.
absl::StatusOr<std::vector<DType>> NeededDTypes(const Signature& signature, const AttrMap& attrs,
                                                absl::Span<Value* const> inputs) {
  // Only the lists' lengths matter here, so any dtype will do.
  AttrMap complete = attrs;
  signature.DeriveAttrs(std::vector(inputs.size(), DType::kFloat32), complete);
  RETURN_IF_ERROR(signature.CompleteAttrs(complete));
  ASSIGN_OR_RETURN(const std::vector<Port> ports, signature.InputPorts(complete));
  std::vector<DType> needed(inputs.size(), DType::kUnknown);
  if (ports.size() != inputs.size()) return needed;

  absl::flat_hash_map<absl::string_view, DType> of_inputs;
  for (size_t i = 0; i < ports.size(); ++i) {
    const std::string& variable = ports[i].arg->type_attr;
    if (inputs[i] != nullptr && !variable.empty()) of_inputs.emplace(variable, inputs[i]->dtype());
  }
  for (size_t i = 0; i < ports.size(); ++i) {
    const ArgSpec& arg = *ports[i].arg;
    const bool is_given = arg.dtype != DType::kUnknown || attrs.Find(arg.type_attr) != nullptr;
    needed[i] = is_given ? ports[i].dtype : of_inputs[arg.type_attr];
  }
  return needed;
}

}  // namespace

absl::StatusOr<Value*> Emitter::Emit(const Expr& expr, DType dtype) {
  ASSIGN_OR_RETURN(Value * value, EmitTerm(expr, dtype));
  if (dtype == DType::kUnknown || value->dtype() == dtype) return value;
  return InvalidArgument("the new value is ", DTypeName(value->dtype()), ", but must be ",
                         DTypeName(dtype));
}

absl::StatusOr<Value*> Emitter::EmitTerm(const Expr& expr, DType dtype) {
  if (const auto* value = expr.try_as<ValueRef>()) return Resolve(*value);
  if (const auto* literal = expr.try_as<Expr::Literal>()) return EmitLiteral(*literal, dtype);
  const auto* application = expr.try_as<Expr::Application>();
  if (application == nullptr) return InvalidArgument("a wildcard has no value outside its pattern");
  ASSIGN_OR_RETURN(const Node* node, EmitApplication(*application));
  if (expr.port() < node->num_outputs()) return node->output(expr.port());
  return InvalidArgument(application->op, ": it has no output ", expr.port());
}

absl::StatusOr<Value*> Emitter::EmitLiteral(const Expr::Literal& literal, DType dtype) {
  if (dtype == DType::kUnknown) dtype = literal.dtype;
  ASSIGN_OR_RETURN(Tensor value, WithContext(FitConstant(literal.value, dtype), "a constant"));
  ASSIGN_OR_RETURN(NodeSpec spec,
                   MakeNodeSpec(*ops_.Find("Const"), "", {{"value", std::move(value)}}, {}));
  return Insert(std::move(spec), {})->output();
}

absl::StatusOr<Node*> Emitter::EmitApplication(const Expr::Application& application) {
  if (const auto known = nodes_.find(&application); known != nodes_.end()) return known->second;
  ASSIGN_OR_RETURN(const OpDef* op, FindOp(ops_, application.op));
  ValueList inputs(application.inputs.size(), nullptr);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (application.inputs[i].try_as<Expr::Literal>() != nullptr) continue;
    ASSIGN_OR_RETURN(inputs[i], EmitTerm(application.inputs[i], DType::kUnknown));
  }
  ASSIGN_OR_RETURN(Node * node,
                   WithContext(Apply(*op, application, std::move(inputs)), application.op));
  return nodes_[&application] = node;
}

absl::StatusOr<Node*> Emitter::Apply(const OpDef& op, const Expr::Application& application,
                                     ValueList inputs) {
  RETURN_IF_ERROR(CheckAttrsAreDeclared(application.attrs, op.signature));
  ASSIGN_OR_RETURN(AttrMap attrs, FitAttrs(application.attrs, op.signature));
  if (std::ranges::count(inputs, nullptr) > 0) {
    ASSIGN_OR_RETURN(const std::vector<DType> needed, NeededDTypes(op.signature, attrs, inputs));
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i] != nullptr) continue;
      ASSIGN_OR_RETURN(inputs[i], EmitTerm(application.inputs[i], needed[i]));
    }
  }
  ASSIGN_OR_RETURN(NodeSpec spec, MakeNodeSpec(op, "", std::move(attrs), DTypesOf(inputs)));
  if (spec.output_types.empty()) return InvalidArgument("it has no output");
  Node* node = Insert(std::move(spec), inputs);
  RETURN_IF_ERROR(InferTypes(*node, OperandsOf(*node)).status());
  return node;
}

absl::Status CheckKeepsShape(const Value& replacement, const Value& old) {
  if (replacement.shape().IsCompatibleWith(old.shape())) return absl::OkStatus();
  return InvalidArgument("the new value has the shape ", replacement.shape().ToString(),
                         ", but must keep ", old.shape().ToString());
}

}  // namespace planish::edit
