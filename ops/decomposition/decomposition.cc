#include "ops/decomposition/decomposition.h"

#include <algorithm>
#include <utility>

#include "core/status.h"
#include "ops/decomposition/expansion_kernel.h"
#include "ops/decomposition/expansion_lowering.h"
#include "ops/support/compute_as.h"

namespace planish {
namespace {

std::vector<int> IdsOf(absl::Span<const Term> terms) {
  std::vector<int> ids;
  for (const Term& term : terms) ids.push_back(term.id);
  return ids;
}

Term ScalarLike(Term x, double value) {
  return x.decomposer->Scalar(x.decomposer->type(x).dtype, value);
}

// Completes the attributes, and gives the outputs' types.
absl::StatusOr<std::vector<TensorType>> Resolve(const Op& op, absl::Span<const Operand> inputs,
                                                AttrMap& attrs) {
  std::vector<DType> dtypes;
  for (const Operand& input : inputs) dtypes.push_back(input.type.dtype);
  op.signature.DeriveAttrs(dtypes, attrs);
  RETURN_IF_ERROR(op.signature.CompleteAttrs(attrs));
  RETURN_IF_ERROR(op.signature.CheckInputs(attrs, dtypes));
  ASSIGN_OR_RETURN(const std::vector<Port> ports, op.signature.OutputPorts(attrs));
  std::vector<TensorType> types;
  types.reserve(ports.size());
  for (const Port& port : ports) types.push_back({port.dtype});
  if (std::ranges::all_of(inputs, [](const Operand& x) { return x.type.shape.has_rank(); })) {
    OpContext context(attrs, inputs, absl::MakeSpan(types));
    RETURN_IF_ERROR(op.shape_rule(context));
  }
  return types;
}

}  // namespace

absl::StatusOr<Expansion> Expansion::Of(const Definition& definition, const OpRegistry& ops,
                                        const OpContext& op) {
  Decomposer decomposer(ops, op);
  decomposer.expansion_.results = IdsOf(definition(decomposer));
  RETURN_IF_ERROR(decomposer.status_);
  if (std::ssize(decomposer.expansion_.results) != op.num_outputs()) {
    return Internal("the decomposition has the wrong number of results");
  }
  return std::move(decomposer.expansion_);
}

bool Expansion::Application::KnowsStaticInputs(absl::Span<const Operand> inputs) const {
  return std::ranges::equal(*op->signature.InputPorts(attrs), inputs,
                            [](const Port& port, const Operand& x) {
                              return !port.arg->is_static || x.value != nullptr;
                            });
}

std::vector<Operand> Expansion::OperandsAt(absl::Span<const int> ids) const {
  std::vector<Operand> operands;
  for (const int id : ids) operands.push_back(values[id]);
  return operands;
}

std::vector<TensorType> Expansion::TypesAt(absl::Span<const int> ids) const {
  std::vector<TensorType> types;
  for (const int id : ids) types.push_back(values[id].type);
  return types;
}

Decomposer::Decomposer(const OpRegistry& ops, const OpContext& op) : ops_(ops), op_(op) {
  for (int i = 0; i < op.num_inputs(); ++i) {
    expansion_.values.push_back({{op.input_dtype(i), op.input_shape(i)}, op.input_value(i)});
  }
}

AttrMap Decomposer::Attrs(std::initializer_list<absl::string_view> names) const {
  AttrMap attrs;
  for (const absl::string_view name : names) {
    if (const Attr* attr = op_.attrs().Find(name)) attrs.Set(name, *attr);
  }
  return attrs;
}

Term Decomposer::AddStep(Expansion::Step step, absl::Span<const TensorType> outputs) {
  if (!ok()) return input(0);
  const Term first{this, static_cast<int>(expansion_.values.size())};
  Expansion::Step& added = expansion_.steps.emplace_back(std::move(step));
  for (const TensorType& type : outputs) {
    added.outputs.push_back(static_cast<int>(expansion_.values.size()));
    expansion_.values.push_back({type, std::get_if<Tensor>(&added.action)});
  }
  return first;
}

Term Decomposer::Constant(Tensor value) {
  const TensorType type = value.type();
  return AddStep({std::move(value)}, {type});
}

Term Decomposer::Scalar(DType dtype, double value) {
  if (dtype == DType::kFloat32) return Constant(Tensor::Scalar(static_cast<float>(value)));
  const Term wide = Constant(Tensor::Scalar(value));
  return dtype == DType::kFloat64 ? wide : Apply("Cast", {wide}, {{"DstT", dtype}});
}

Term Decomposer::Apply(absl::string_view op, absl::Span<const Term> inputs, AttrMap attrs) {
  const absl::StatusOr<Term> term = TryApply(op, inputs, std::move(attrs));
  Fail(WithContext(term.status(), op));
  return term.value_or(input(0));
}

absl::StatusOr<Term> Decomposer::TryApply(absl::string_view name, absl::Span<const Term> inputs,
                                          AttrMap attrs) {
  if (!ok()) return status_;
  const auto* op = dynamic_cast<const Op*>(ops_.Find(name));
  if (op == nullptr || !op->shape_rule || !op->make_kernel || op->Has(kStateful)) {
    return Unimplemented("a decomposition can't apply this op");
  }
  std::vector<int> ids = IdsOf(inputs);
  ASSIGN_OR_RETURN(const std::vector<TensorType> outputs,
                   Resolve(*op, expansion_.OperandsAt(ids), attrs));
  return AddStep({Expansion::Application{op, std::move(attrs)}, std::move(ids)}, outputs);
}

Term Decomposer::Compute(Kernel kernel, absl::Span<const Term> inputs,
                         absl::Span<const TensorType> outputs) {
  return AddStep({std::move(kernel), IdsOf(inputs)}, outputs);
}

Term Decomposer::Part(Term x, int64_t first_element, DimSpan dims) {
  const int64_t size = type(x).shape.num_elements();
  if (first_element < 0 ||
      (size != kUnknownDim && Shape(dims).num_elements() > size - first_element)) {
    Fail(Internal("a part of a decomposition's term lies outside it"));
  }
  return AddStep({Expansion::Part{first_element}, {x.id}}, {{type(x).dtype, Shape(dims)}});
}

Term operator+(Term a, Term b) { return a.decomposer->Apply("AddV2", {a, b}); }
Term operator-(Term a, Term b) { return a.decomposer->Apply("Sub", {a, b}); }
Term operator*(Term a, Term b) { return a.decomposer->Apply("Mul", {a, b}); }
Term operator+(Term a, double b) { return a + ScalarLike(a, b); }
Term operator*(Term a, double b) { return a * ScalarLike(a, b); }
Term operator-(double a, Term b) { return ScalarLike(b, a) - b; }

OpSpec DecomposedOp(const OpTable& ops, std::string signature, Definition definition,
                    ShapeRule shape, Traits traits) {
  const auto expand = [&ops, definition = std::move(definition)](const OpContext& op) {
    return Expansion::Of(definition, ops.registry(), op);
  };
  const auto shape_of_steps = [expand](OpContext& op) -> absl::Status {
    ASSIGN_OR_RETURN(const Expansion expansion, expand(op));
    for (int i = 0; i < op.num_outputs(); ++i) {
      op.set_output_shape(i, expansion.values[expansion.results[i]].type.shape);
    }
    return absl::OkStatus();
  };
  const auto kernel = [expand](const OpContext& op) -> absl::StatusOr<Kernel> {
    ASSIGN_OR_RETURN(Expansion expansion, expand(op));
    return ExpansionKernel(std::move(expansion), op);
  };
  const auto lower = [expand](const LoweringContext& op) -> std::vector<prim::Array> {
    const absl::StatusOr<Expansion> expansion = expand(op);
    if (expansion.ok()) return LowerExpansion(*expansion, op);
    op.builder().Refuse(expansion.status().message());
    return {};
  };
  return {.signature = std::move(signature),
          .traits = traits,
          .shape = shape ? std::move(shape) : shape_of_steps,
          .kernel = ViaFloat32(kernel),
          .lower = LowerViaFloat32(lower)};
}

}  // namespace planish
