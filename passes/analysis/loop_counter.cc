#include "passes/analysis/loop_counter.h"

#include <algorithm>

#include "graph/control_flow.h"
#include "graph/inference.h"

namespace planish {
namespace {

Tensor ScalarOf(const Value* value) {
  const Tensor* constant = value->constant();
  return constant != nullptr && constant->shape().is_scalar() ? *constant : Tensor();
}

bool GivesScalars(const Node& node, absl::Span<const Tensor* const> inputs) {
  const absl::StatusOr<TypeVector> types = InferTypes(node, OperandsOf(inputs));
  return types.ok() && std::ranges::all_of(*types, &Shape::is_scalar, &TensorType::shape);
}

}  // namespace

LoopCounter::LoopCounter(const Module& module, const Node& loop, const NodeEvaluator& evaluator)
    : module_(module),
      condition_(module.functions.at(BodiesOf(loop)[0]).body),
      body_(module.functions.at(BodiesOf(loop)[1]).body),
      evaluator_(evaluator) {
  for (const Value* input : loop.inputs()) variables_.push_back(ScalarOf(input));
}

std::optional<bool> LoopCounter::GoesOn() const {
  const Tensor verdict = Run(condition_)[0];
  if (!verdict.has_value()) return std::nullopt;
  const absl::StatusOr<bool> truth = TruthOf(verdict);
  return truth.ok() ? std::optional(*truth) : std::nullopt;
}

LoopCounter::Scalars LoopCounter::Run(const Graph& graph) const {
  NodeMap<Scalars> known(graph);
  for (size_t i = 0; i < variables_.size(); ++i) known[graph.parameters()[i]] = {variables_[i]};
  const auto inputs_of = [&](const Node& node) {
    Scalars inputs;
    for (const Value* input : node.inputs()) {
      const Scalars& outputs = known[input->node()];
      inputs.push_back(outputs.empty() ? ScalarOf(input) : outputs[input->index()]);
    }
    return inputs;
  };
  for (const Node* node : graph.Operations()) {
    if (node->Has(kConstant | kStateful | kCall | kControlFlow | kOpaque) ||
        IsDataflowControl(*node) || std::ranges::any_of(node->outputs(), IsHandle, &Value::dtype)) {
      continue;
    }
    const Scalars inputs = inputs_of(*node);
    if (!std::ranges::all_of(inputs, &Tensor::has_value)) continue;
    std::vector<const Tensor*> operands;
    for (const Tensor& input : inputs) operands.push_back(&input);
    if (!GivesScalars(*node, operands)) continue;
    known[node] = evaluator_.Evaluate(module_, *node, operands).value_or(Scalars());
  }
  return inputs_of(*graph.return_node());
}

}  // namespace planish
