#include "passes/symbolic/symbolic_shapes.h"

#include <algorithm>
#include <utility>

#include "graph/inference.h"
#include "passes/symbolic/symbolic_dims.h"
#include "passes/symbolic/symbolic_elements.h"

namespace planish {
namespace {

// Bounds the work of one rewrite. What lies further behind is waited for, and so stays.
constexpr size_t kMaxSkippedNodes = 64;

bool LearnsFromInputs(const Node& node) {
  if (node.Has(kOpaque) || node.num_outputs() == 0) return false;
  const auto is_static = [](const Value* value) { return value->shape().is_static(); };
  return MayFollowElements(node) ||
         (!std::ranges::all_of(node.outputs(), is_static) && PassesOnDims(node));
}

OperandList RefinedOperands(const Node& node, SymbolicInputs inputs) {
  OperandList operands = OperandsOf(node);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i]->dims) operands[i].type.shape = KnownShape(*inputs[i]->dims);
  }
  return operands;
}

}  // namespace

void SymbolicShapes::Enter(const Rewrite& rewrite) {
  if (graph_ == &rewrite.graph()) return;
  module_ = &rewrite.module();
  graph_ = &rewrite.graph();
  evaluator_ = &rewrite.context().evaluator();
  values_.clear();
  origins_.clear();
}

const SymbolicValue& SymbolicShapes::Of(Value* value) {
  for (NodeList pending = {value->node()}; !pending.empty();) {
    const Node& node = *pending.back();
    if (values_.contains(node.id())) {
      pending.pop_back();
      continue;
    }
    const size_t height = pending.size();
    if (LearnsFromInputs(node)) {
      for (const Value* input : node.inputs()) {
        if (!values_.contains(input->node()->id())) pending.push_back(input->node());
      }
    }
    if (pending.size() == height) values_.emplace(node.id(), Analyze(node));
  }
  return values_.at(value->node()->id())[value->index()];
}

std::vector<SymbolicValue> SymbolicShapes::Analyze(const Node& node) {
  absl::InlinedVector<const SymbolicValue*, 4> inputs;
  OperandList operands;
  absl::StatusOr<TypeVector> inferred;
  if (LearnsFromInputs(node)) {
    for (const Value* input : node.inputs()) {
      inputs.push_back(&values_.at(input->node()->id())[input->index()]);
    }
    operands = RefinedOperands(node, inputs);
    inferred = InferTypes(node, operands);
  }
  const std::vector<PartialSizes> derived =
      inferred.ok() ? DeriveDims(node, operands, inputs) : std::vector<PartialSizes>();

  std::vector<SymbolicValue> outputs(node.num_outputs());
  for (int i = 0; i < node.num_outputs(); ++i) {
    Shape shape = node.output(i)->shape();
    if (inferred.ok()) shape = shape.MergedWith((*inferred)[i].shape).value_or(shape);
    if (!shape.has_rank()) continue;
    const bool is_derived = !derived.empty() && std::ssize(derived[i]) == shape.rank();
    outputs[i].dims = NameUnknownDims(node.output(i), shape,
                                      is_derived ? derived[i] : PartialSizes(shape.rank()));
  }
  if (node.Has(kConstant) || inferred.ok()) {
    DeriveElements(*module_, *evaluator_, node, inputs, absl::MakeSpan(outputs));
  }
  return outputs;
}

SymbolicDims SymbolicShapes::NameUnknownDims(Value* value, const Shape& shape,
                                             const PartialSizes& derived) {
  SymbolicDims dims;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] != kUnknownDim) {
      dims.push_back({shape[axis]});
    } else if (derived[axis] && derived[axis]->factor >= 0) {
      dims.push_back(*derived[axis]);
    } else {
      dims.push_back({.symbols = {static_cast<int>(origins_.size())}});
      origins_.push_back({value, axis});
    }
  }
  return dims;
}

std::optional<SymbolicDims> SymbolicShapes::SizesIn(Value* value) {
  const std::optional<PartialSizes>& elements = ElementsOf(value);
  return elements ? Complete(*elements) : std::nullopt;
}

bool SymbolicShapes::HaveEqualDims(Value* a, Value* b) {
  return a == b || (DimsOf(a).has_value() && DimsOf(a) == DimsOf(b));
}

std::optional<SymbolicShapes::Dimension> SymbolicShapes::OriginOf(const SymbolicSize& size) const {
  if (size.factor != 1 || size.symbols.size() != 1) return std::nullopt;
  return origins_[size.symbols[0]];
}

ValueList SymbolicShapes::SkipArithmetic(Value* value, Rewrite& rewrite) {
  ValueList measured;
  ValueList skipped = {value};
  for (size_t next = 0; next < std::min(skipped.size(), kMaxSkippedNodes); ++next) {
    if (!ElementsOf(skipped[next])) continue;
    const Node& node = *rewrite.LookThrough(skipped[next]);
    for (Value* input : node.inputs()) {
      if (node.Has(kReadsOnlyShapes)) {
        measured.push_back(input);
      } else if (input->constant() == nullptr && std::ranges::count(skipped, input) == 0) {
        skipped.push_back(input);
      }
    }
  }
  return measured;
}

}  // namespace planish
