#include "ops/lower.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/float_mode.h"
#include "core/status.h"
#include "graph/inference.h"
#include "ops/op.h"
#include "ops/tensor_sizes.h"

namespace planish {
namespace {

using Arrays = std::vector<prim::Array>;

absl::Status CheckHasLowering(const Node& node) {
  const auto* op = dynamic_cast<const Op*>(&node.op());
  if (op != nullptr && (op->lower || node.Has(kConstant | kView))) return absl::OkStatus();
  return Unimplemented("op ", node.op().name(), " is not compiled");
}

// For a node with an input of unknown shape.
absl::Status WhyNotYet(const Node& node) {
  RETURN_IF_ERROR(CheckHasLowering(node));
  OperandList operands = OperandsOf(node);
  for (Operand& operand : operands) operand.type.shape = Shape();
  const bool lacks_only_shapes = HasStaticOperands(node, operands);
  return {lacks_only_shapes ? absl::StatusCode::kUnavailable : absl::StatusCode::kUnimplemented,
          "it depends on run-time shapes"};
}

absl::StatusOr<Arrays> LowerNode(const Node& node, const Arrays& inputs, prim::Builder& builder) {
  RETURN_IF_ERROR(CheckHasLowering(node));
  const OperandList operands = OperandsOf(node);
  if (!HasStaticOperands(node, operands)) return Unimplemented("it depends on run-time shapes");
  ASSIGN_OR_RETURN(TypeVector types, InferTypes(node, operands));
  if (!std::ranges::all_of(types, &TensorType::is_static)) {
    return Unimplemented("its shape depends on the data");
  }
  RETURN_IF_ERROR(CheckTensorSizes(operands, types));
  RETURN_IF_ERROR(builder.status());

  builder.set_source(node.id());
  Arrays outputs;
  if (node.Has(kConstant)) {
    outputs = {builder.Constant(*node.output()->constant())};
  } else if (node.Has(kView)) {
    outputs.assign(inputs.begin(), inputs.begin() + node.num_outputs());
  } else {
    const OpContext context(node.attrs(), operands, absl::MakeSpan(types));
    outputs = static_cast<const Op&>(node.op()).lower(LoweringContext(context, builder, inputs));
  }
  RETURN_IF_ERROR(builder.status());

  const auto fits = [](const prim::Array& array, const TensorType& type) {
    return array.dtype == type.dtype && array.size() == type.shape.num_elements();
  };
  if (!std::ranges::equal(outputs, types, fits))
    return Internal("the lowering has the wrong types");
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i].dims = types[i].shape.dims();
  return outputs;
}

absl::StatusOr<Arrays> LowerAlone(const Node& node, prim::Builder& builder) {
  Arrays inputs;
  inputs.reserve(node.num_inputs());
  for (const Value* input : node.inputs()) {
    if (!input->type().is_static()) return WhyNotYet(node);
    inputs.push_back(input->constant() != nullptr
                         ? builder.Constant(*input->constant())
                         : builder.Parameter(input->dtype(), input->shape().dims()));
  }
  return LowerNode(node, inputs, builder);
}

}  // namespace

// A failed guard would take the whole batch from narrow arithmetic to the kernels' float32, and so
// let one image change the others.
prim::FastAlgorithms ChooseFastAlgorithms(const Graph& graph, JitLevel level,
                                          const ArithmeticChooser& arithmetic_of) {
  if (level != JitLevel::kOn2) return prim::FastAlgorithms::kNone;
  const auto is_narrow = [&](const Node* node) {
    return arithmetic_of(*node).precision != Precision::kFloat32;
  };
  return arithmetic_of && std::ranges::any_of(graph.Operations(), is_narrow)
             ? prim::FastAlgorithms::kUnguarded
             : prim::FastAlgorithms::kGuarded;
}

absl::StatusOr<prim::Program> LowerGraph(const Graph& graph, JitLevel level,
                                         const ArithmeticChooser& arithmetic_of) {
  // A lowering may compute with constants.
  const ScopedKernelFloatMode float_mode;
  prim::Builder builder(ChooseFastAlgorithms(graph, level, arithmetic_of));
  NodeMap<Arrays> outputs(graph);
  const auto inputs_of = [&](const Node& node) {
    Arrays inputs;
    for (const Value* input : node.inputs())
      inputs.push_back(outputs[input->node()][input->index()]);
    return inputs;
  };
  for (const Node* parameter : graph.parameters()) {
    const TensorType& type = parameter->output()->type();
    if (!type.is_static()) return Unimplemented("'", parameter->name(), "' has no static shape");
    outputs[parameter] = {builder.Parameter(type.dtype, type.shape.dims())};
  }
  RETURN_IF_ERROR(builder.status());
  for (const Node* node : graph.Operations()) {
    if (arithmetic_of) builder.set_arithmetic(arithmetic_of(*node));
    absl::StatusOr<Arrays> lowered = LowerNode(*node, inputs_of(*node), builder);
    if (!lowered.ok()) return WithContext(lowered.status(), node->Describe());
    outputs[node] = *std::move(lowered);
  }
  return std::move(builder).Finish(inputs_of(*graph.return_node()));
}

std::optional<int64_t> CountFlops(const Node& node) {
  prim::Builder builder;
  const absl::StatusOr<Arrays> outputs = LowerAlone(node, builder);
  if (!outputs.ok() || outputs->empty()) return std::nullopt;
  int64_t flops = 0;
  for (const prim::Instruction& instruction : std::move(builder).Finish(*outputs).instructions) {
    const auto* map = instruction.As<prim::Elementwise>();
    int64_t each = map != nullptr && map->opcode != prim::Opcode::kConvert ? 1 : 0;
    if (const auto* reduce = instruction.As<prim::Reduce>()) each = reduce->extent.typical();
    if (const auto* matmul = instruction.As<prim::MatMul>()) each = 2 * matmul->k.typical();
    if (IsFloat(instruction.dtype)) flops += each * instruction.size.typical();
  }
  return flops;
}

absl::Status LoweringOracle::CanCompile(const Node& node, bool keeps_bits) const {
  prim::Builder builder;
  RETURN_IF_ERROR(LowerAlone(node, builder).status());
  if (builder.is_exact() || !keeps_bits) return absl::OkStatus();
  return Unimplemented("compiled code would round differently, which strict math forbids");
}

}  // namespace planish
