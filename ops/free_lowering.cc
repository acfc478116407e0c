#include "ops/free_lowering.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "core/cancellation.h"
#include "core/float_mode.h"
#include "core/status.h"
#include "graph/inference.h"
#include "ops/op.h"
#include "ops/tensor_sizes.h"
#include "primitives/opcode_rules.h"

namespace planish {
namespace {

using Arrays = std::vector<prim::Array>;

// A shape rule only takes numbers. What it accepts both here and at the typical sizes, it accepts
// because sizes are the same polynomials, and not by chance.
constexpr std::array<int64_t, SymInt::kMaxSymbols> kOtherSymbols = {59, 41, 67, 43, 79, 37, 89, 53};

// A node's operands and outputs at some values of the symbols.
struct Probe {
  // Behind the operands whose values are sizes.
  std::vector<Tensor> values;
  OperandList operands;
  TypeVector types;
};

Tensor IntegerTensor(const TensorType& type, const Dims& values) {
  if (type.dtype == DType::kInt64) return Tensor::Of<int64_t>(type.shape, values);
  return Tensor::Of<int32_t>(type.shape, std::vector<int32_t>(values.begin(), values.end()));
}

// Joins neighbours among `dims`, and adds and drops ones, so that they typically are `shape`.
std::optional<SymDims> Regrouped(const SymDims& dims, const Shape& shape) {
  if (dims.is_constant()) return shape.dims();
  SymDims grouped;
  const SymInt* next = dims.data();
  for (const int64_t size : shape.dims()) {
    SymInt& dim = grouped.emplace_back(1);
    while (dim.typical() < size && next != dims.data() + dims.size()) dim *= *next++;
  }
  return grouped.typical() == shape.dims() ? std::optional(grouped) : std::nullopt;
}

bool IsAssert(const Node& node) { return node.Has(kCheck) && node.num_outputs() == 0; }

absl::Status CheckHasLowering(const Node& node) {
  if (node.Has(kConstant)) return absl::OkStatus();
  if (node.attrs().HasFlag("_XlaCompile", false))
    return Unimplemented("it is marked _XlaCompile=false");
  const auto* op = dynamic_cast<const Op*>(&node.op());
  if (op != nullptr && (op->lower || node.Has(kView) || IsAssert(node) || node.Is("NoOp")))
    return absl::OkStatus();
  return Unimplemented("its op is not compiled");
}

bool IsEmpty(const TensorType& type) { return type.shape.num_elements() == 0; }

// The outputs of a node that makes empty arrays of one. Each of their dimensions must be a
// constant, or one of that array's.
absl::StatusOr<Arrays> EmptyOutputs(const Node& node, const prim::Array& input,
                                    const Probe& typical, const Probe& other) {
  if (!node.Has(kLinearDims | kIdentity) && !input.dims.is_constant())
    return Unimplemented("its sizes may not be linear");
  Arrays outputs;
  for (int i = 0; i < node.num_outputs(); ++i) {
    prim::Array& output = outputs.emplace_back(prim::Array{.dtype = typical.types[i].dtype});
    for (int axis = 0; axis < typical.types[i].shape.rank(); ++axis) {
      const int64_t size = typical.types[i].shape[axis];
      SymDims candidates = Joined({size}, input.dims);
      const auto* found = std::ranges::find_if(candidates, [&](const SymInt& dim) {
        return dim.typical() == size && dim.At(kOtherSymbols) == other.types[i].shape[axis];
      });
      if (found == candidates.end()) return Unimplemented("an empty output has a new size");
      output.dims.push_back(*found);
    }
  }
  return outputs;
}

class FreeLowerer {
 public:
  FreeLowerer(const Graph& graph, prim::FastAlgorithms algorithms)
      : graph_(graph), builder_(algorithms), outputs_(graph) {}

  absl::StatusOr<FreeProgram> Run(absl::Span<const FreeType> parameters,
                                  const ArithmeticChooser& arithmetic_of) && {
    for (size_t i = 0; i < parameters.size(); ++i)
      outputs_[graph_.parameters()[i]] = {LowerParameter(parameters[i])};
    RETURN_IF_ERROR(builder_.status());
    for (const Node* node : graph_.Operations()) {
      Poll();
      builder_.set_source(node->id());
      if (arithmetic_of) builder_.set_arithmetic(arithmetic_of(*node));
      absl::StatusOr<Arrays> outputs = Lower(*node);
      RETURN_IF_ERROR(
          WithContext(outputs.ok() ? builder_.status() : outputs.status(), node->Describe()));
      outputs_[node] = *std::move(outputs);
    }
    const Arrays results = InputsOf(*graph_.return_node());
    if (!std::ranges::all_of(results, IsLowered)) return Unimplemented("a result is not compiled");
    FreeProgram free{std::move(builder_).Finish(results)};
    for (const prim::Array& result : results) free.results.push_back({result.dtype, result.dims});
    return free;
  }

 private:
  // An array that is empty, or of strings, is not. It may still be a static input or a message, be
  // measured, or be left out of a concatenation.
  static bool IsLowered(const prim::Array& array) {
    return prim::IsCompilable(array.dtype) && array.size() != 0;
  }

  prim::Array LowerParameter(const FreeType& type) {
    if (type.dims.product() != 0) return builder_.Parameter(type.dtype, type.dims);
    // Nothing reads it, but it has a position.
    builder_.Parameter(type.dtype, {});
    return {.dtype = type.dtype, .dims = type.dims};
  }

  Arrays InputsOf(const Node& node) {
    Arrays inputs;
    for (const Value* input : node.inputs())
      inputs.push_back(outputs_[input->node()][input->index()]);
    return inputs;
  }

  absl::StatusOr<Arrays> Lower(const Node& node) {
    if (node.Has(kConstant)) {
      const Tensor& value = *node.output()->constant();
      const prim::Array unlowered{.dtype = value.dtype(), .dims = value.shape().dims()};
      return Arrays{IsLowered(unlowered) ? builder_.Constant(value) : unlowered};
    }
    RETURN_IF_ERROR(CheckHasLowering(node));
    const Arrays inputs = InputsOf(node);
    ASSIGN_OR_RETURN(Probe typical, ProbeAt(SymInt::TypicalSymbols(), node, inputs));
    if (IsAssert(node)) builder_.Guard(inputs[0]);
    if (node.num_outputs() == 0) return Arrays{};
    ASSIGN_OR_RETURN(const Probe other, ProbeAt(kOtherSymbols, node, inputs));
    if (OnlyTakesEmptyArray(node, inputs) && std::ranges::all_of(typical.types, IsEmpty))
      return EmptyOutputs(node, inputs[0], typical, other);
    RETURN_IF_ERROR(CheckOpCopes(node, inputs, typical));
    Arrays outputs = inputs;
    if (const auto& op = static_cast<const Op&>(node.op()); op.lower) {
      const OpContext context(node.attrs(), typical.operands, absl::MakeSpan(typical.types));
      outputs = op.lower(LoweringContext(context, builder_, inputs));
    }
    RETURN_IF_ERROR(builder_.status());
    outputs.resize(node.num_outputs());

    for (int i = 0; i < node.num_outputs(); ++i) {
      const std::optional<SymDims> dims = Regrouped(outputs[i].dims, typical.types[i].shape);
      if (!dims || dims->product() != outputs[i].size() ||
          FreeType{outputs[i].dtype, *dims}.At(kOtherSymbols) != other.types[i])
        return Unimplemented("the sizes of output ", i, " are no polynomials");
      outputs[i].dims = *dims;
    }
    return outputs;
  }

  // Its other inputs must be static constants, so that the shape rule sees all that can go wrong.
  static bool OnlyTakesEmptyArray(const Node& node, const Arrays& inputs) {
    if (inputs.empty() || inputs[0].size() != 0) return false;
    const absl::StatusOr<std::vector<Port>> ports = node.op().signature.InputPorts(node.attrs());
    for (int i = 1; i < node.num_inputs(); ++i) {
      if (!ports.ok() || !(*ports)[i].arg->is_static || node.input(i)->constant() == nullptr)
        return false;
    }
    return true;
  }

  absl::StatusOr<Probe> ProbeAt(DimSpan symbols, const Node& node, const Arrays& inputs) {
    ASSIGN_OR_RETURN(const std::vector<Port> ports, node.op().signature.InputPorts(node.attrs()));
    Probe probe{.values = std::vector<Tensor>(inputs.size()), .operands = OperandsOf(node)};
    for (size_t i = 0; i < inputs.size(); ++i) {
      Operand& operand = probe.operands[i];
      if (operand.value != nullptr) continue;
      operand.type = FreeType{inputs[i].dtype, inputs[i].dims}.At(symbols);
      const std::optional<SymDims> sizes = builder_.KnownSizes(inputs[i]);
      if (sizes && (sizes->is_constant() || ports[i].arg->is_static))
        operand.value = &(probe.values[i] = IntegerTensor(operand.type, sizes->At(symbols)));
    }
    if (!HasStaticOperands(node, probe.operands)) return Unimplemented("it depends on the data");
    ASSIGN_OR_RETURN(probe.types, InferTypes(node, probe.operands));
    if (!std::ranges::all_of(probe.types, &TensorType::is_static))
      return Unimplemented("its shape depends on the data");
    return probe;
  }

  absl::Status CheckOpCopes(const Node& node, const Arrays& inputs, const Probe& typical) {
    ASSIGN_OR_RETURN(const std::vector<Port> ports, node.op().signature.InputPorts(node.attrs()));
    const bool takes_empty_arrays =
        node.Has(kReadsOnlyShapes) || (node.Is("ConcatV2") && !IsEmpty(typical.types[0]));
    bool has_free_sizes = false;
    bool has_free_operands = false;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (!IsLowered(inputs[i]) && !ports[i].arg->is_static &&
          !(takes_empty_arrays && inputs[i].size() == 0))
        return Unimplemented("input ", i, " is not compiled");
      has_free_sizes |= !inputs[i].dims.is_constant();
      has_free_operands |=
          typical.values[i].has_value() && !builder_.KnownSizes(inputs[i])->is_constant();
    }
    if (!has_free_sizes && !has_free_operands)
      return CheckTensorSizes(typical.operands, typical.types);
    if (node.Has(kFreeOperands) ||
        (!has_free_operands && node.Has(kFreeSizes | kElementwise | kIdentity)))
      return absl::OkStatus();
    return Unimplemented("its op is compiled only for constant sizes");
  }

  const Graph& graph_;
  prim::Builder builder_;
  NodeMap<Arrays> outputs_;
};

}  // namespace

bool HasOnlyFreeLowerings(const Graph& graph) {
  return std::ranges::all_of(graph.Operations(),
                             [](const Node* node) { return CheckHasLowering(*node).ok(); });
}

absl::StatusOr<FreeProgram> LowerFreeGraph(const Graph& graph,
                                           absl::Span<const FreeType> parameters, JitLevel level,
                                           const ArithmeticChooser& arithmetic_of) {
  // A lowering may compute with constants.
  const ScopedKernelFloatMode float_mode;
  return FreeLowerer(graph, ChooseFastAlgorithms(graph, level, arithmetic_of))
      .Run(parameters, arithmetic_of);
}

}  // namespace planish
