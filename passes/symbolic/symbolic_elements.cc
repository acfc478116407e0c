#include "passes/symbolic/symbolic_elements.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "passes/rewrite/matching.h"

namespace planish {
namespace {

// Enough for the paddings of a tensor of rank 16.
constexpr int64_t kMaxElements = 32;

bool IsSmall(const SymbolicValue& value) {
  if (!value.dims) return false;
  const int64_t count = KnownShape(*value.dims).num_elements();
  return count != kUnknownDim && count <= kMaxElements;
}

PartialSizes ElementsOrUnknowns(const SymbolicValue& value) {
  return value.elements.value_or(PartialSizes(KnownShape(*value.dims).num_elements()));
}

// The sources of a kMovesElements node's output, as opposed to the inputs that steer the move.
absl::InlinedVector<bool, 4> FindMovedInputs(const Node& node) {
  const Signature& signature = node.op().signature;
  const std::vector<Port> ports = signature.InputPorts(node.attrs()).value();
  absl::InlinedVector<bool, 4> is_moved;
  for (const Port& port : ports) {
    is_moved.push_back(port.arg->type_attr == signature.outputs[0].type_attr);
  }
  return is_moved;
}

bool IsBinaryArithmetic(const OpDef& op) { return op.Is("Add") || op.Is("Sub") || op.Is("Mul"); }

// Runs the op's kernel on the elements' positions, to see where each goes.
std::vector<PartialSizes> MoveElements(const Module& module, const NodeEvaluator& evaluator,
                                       const Node& node, SymbolicInputs inputs) {
  const auto is_followed = [](const SymbolicValue* input) { return input->elements.has_value(); };
  if (std::ranges::none_of(inputs, is_followed)) return {};
  const absl::InlinedVector<bool, 4> is_moved = FindMovedInputs(node);
  bool moves_followed = false;
  for (int i = 0; i < node.num_inputs(); ++i) {
    if (!is_moved[i] && node.input(i)->constant() == nullptr) return {};
    moves_followed |= is_moved[i] && is_followed(inputs[i]);
  }
  if (!moves_followed) return {};

  PartialSizes sources;
  std::vector<Tensor> tensors;
  for (int i = 0; i < node.num_inputs(); ++i) {
    if (!is_moved[i]) {
      tensors.push_back(*node.input(i)->constant());
      continue;
    }
    const PartialSizes elements = ElementsOrUnknowns(*inputs[i]);
    Dims positions(elements.size());
    std::iota(positions.begin(), positions.end(), std::ssize(sources));
    sources.insert(sources.end(), elements.begin(), elements.end());
    tensors.push_back(
        IndexTensor(node.output()->dtype(), positions).Reshaped(KnownShape(*inputs[i]->dims)));
  }
  absl::InlinedVector<const Tensor*, 4> operands;
  for (const Tensor& tensor : tensors) operands.push_back(&tensor);
  const absl::StatusOr<std::vector<Tensor>> results = evaluator.Evaluate(module, node, operands);
  if (!results.ok()) return {};
  std::vector<PartialSizes> outputs;
  for (const Tensor& result : *results) {
    PartialSizes& elements = outputs.emplace_back();
    for (const int64_t position : result.ToInts()) elements.push_back(sources[position]);
  }
  return outputs;
}

std::vector<PartialSizes> Measure(const Node& node, SymbolicInputs inputs) {
  std::vector<PartialSizes> outputs;
  for (const SymbolicValue* input : inputs) {
    if (node.Is("Size")) {
      outputs.push_back({input->dims ? ProductOf(*input->dims) : std::nullopt});
    } else if (!input->dims) {
      return {};
    } else if (node.Is("Rank")) {
      outputs.push_back({SymbolicSize{std::ssize(*input->dims)}});
    } else {
      outputs.emplace_back(input->dims->begin(), input->dims->end());
    }
  }
  return outputs;
}

std::optional<SymbolicSize> Combine(const Node& node, const SymbolicSize& a,
                                    const SymbolicSize& b) {
  if (node.Is("Mul")) return ProductOf({a, b});
  if (b.Is(0)) return a;
  if (a.Is(0) && !node.Is("Sub")) return b;
  SymbolicSize result = a;
  const bool overflows = node.Is("Sub")
                             ? __builtin_sub_overflow(a.factor, b.factor, &result.factor)
                             : __builtin_add_overflow(a.factor, b.factor, &result.factor);
  if (overflows || a.symbols != b.symbols) return std::nullopt;
  if (result.factor == 0) return SymbolicSize{0};
  return result.factor > 0 || result.is_constant() ? std::optional(result) : std::nullopt;
}

std::vector<PartialSizes> CombineElements(const Node& node, SymbolicInputs inputs) {
  const PartialSizes a = ElementsOrUnknowns(*inputs[0]);
  const PartialSizes b = ElementsOrUnknowns(*inputs[1]);
  if (inputs[0]->dims != inputs[1]->dims && a.size() != 1 && b.size() != 1) return {};
  PartialSizes result(a.size() == 1 ? b.size() : a.size());
  for (size_t i = 0; i < result.size(); ++i) {
    const std::optional<SymbolicSize>& left = a[i % a.size()];
    const std::optional<SymbolicSize>& right = b[i % b.size()];
    if (left && right) result[i] = Combine(node, *left, *right);
  }
  return {result};
}

std::vector<PartialSizes> Compute(const Module& module, const NodeEvaluator& evaluator,
                                  const Node& node, SymbolicInputs inputs,
                                  const SymbolicValue& output) {
  if (const Tensor* constant = node.output()->constant()) {
    PartialSizes elements;
    for (const int64_t element : constant->ToInts()) elements.push_back(SymbolicSize{element});
    return {elements};
  }
  if (node.Has(kReadsOnlyShapes)) return Measure(node, inputs);
  const auto is_small = [](const SymbolicValue* input) { return IsSmall(*input); };
  if (!std::ranges::all_of(inputs, is_small)) return {};
  if (node.Has(kMovesElements)) return MoveElements(module, evaluator, node, inputs);
  if (IsBinaryArithmetic(node.op())) return CombineElements(node, inputs);
  if (!inputs[0]->elements) return {};
  if (node.Is("Cast")) return {*inputs[0]->elements};
  // A Prod with one result takes in every element.
  if (node.input(1)->constant() == nullptr) return {};
  if (KnownShape(*output.dims).num_elements() != 1) return {};
  const std::optional<SymbolicDims> factors = Complete(*inputs[0]->elements);
  return {PartialSizes{factors ? ProductOf(*factors) : std::nullopt}};
}

}  // namespace

bool IsShapeArithmetic(const OpDef& op) {
  return op.Has(kReadsOnlyShapes | kMovesElements) || IsBinaryArithmetic(op) || op.Is("Prod") ||
         op.Is("Cast");
}

bool MayFollowElements(const Node& node) {
  return IsIndexType(node.output()->dtype()) && IsShapeArithmetic(node.op());
}

void DeriveElements(const Module& module, const NodeEvaluator& evaluator, const Node& node,
                    SymbolicInputs inputs, absl::Span<SymbolicValue> outputs) {
  const DType dtype = node.output()->dtype();
  const bool is_followed = node.Has(kConstant) ? IsIndexType(dtype) : MayFollowElements(node);
  if (!is_followed || !std::ranges::all_of(outputs, IsSmall)) return;
  std::vector<PartialSizes> elements = Compute(module, evaluator, node, inputs, outputs[0]);
  for (size_t i = 0; i < elements.size(); ++i) {
    for (std::optional<SymbolicSize>& element : elements[i]) {
      if (!element || dtype == DType::kInt64 || std::in_range<int32_t>(element->factor)) continue;
      // Arithmetic wraps, but a shape that does not fit is an error.
      if (node.Has(kReadsOnlyShapes)) return;
      element.reset();
    }
  }
  for (size_t i = 0; i < elements.size(); ++i) outputs[i].elements = std::move(elements[i]);
}

}  // namespace planish
