#include "passes/symbolic/symbolic_dims.h"

#include <algorithm>
#include <iterator>

#include "absl/container/flat_hash_map.h"
#include "passes/rewrite/matching.h"

namespace planish {
namespace {

// Where an op's output dimensions come from.
enum class Source {
  // Each is constant, a copy of an input's, or a linear function of some, rounded.
  kShapeRule,
  kBroadcast,
  kFirstInputsElements,
  kSecondInputsElements,
  kReshape,
  kTile,
  kRange,
};

std::optional<Source> SourceOf(const Node& node) {
  static const auto& sources = *[] {
    auto* table = new absl::flat_hash_map<absl::string_view, Source>{
        {"Fill", Source::kFirstInputsElements},
        {"RandomUniform", Source::kFirstInputsElements},
        {"RandomStandardNormal", Source::kFirstInputsElements},
        {"BroadcastTo", Source::kSecondInputsElements},
        {"Reshape", Source::kReshape},
        {"Tile", Source::kTile},
        {"Range", Source::kRange}};
    for (const absl::string_view op : Words(
             "AddN ArgMax ArgMin All Any AvgPool BatchMatMul BatchMatMulV2 BatchMatMulV3 BiasAdd "
             "ConcatV2 Conv2D Conv3D Cumsum DepthwiseConv2dNative Einsum EnsureShape ExpandDims "
             "FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3 Gather GatherV2 Identity LogSoftmax "
             "MatMul Max MaxPool Mean Min MirrorPad OneHot OnesLike Pack Pad PadV2 Prod ReverseV2 "
             "Select Softmax Split Squeeze StopGradient Sum Transpose Unpack ZerosLike")) {
      table->emplace(op, Source::kShapeRule);
    }
    return table;
  }();
  if (IsElementwise(node)) return Source::kBroadcast;
  const auto found = sources.find(node.op().name());
  return found != sources.end() ? std::optional(found->second) : std::nullopt;
}

PartialSizes BroadcastDims(SymbolicInputs inputs) {
  PartialSizes result;
  for (const SymbolicValue* input : inputs) {
    const SymbolicDims& dims = *input->dims;
    while (result.size() < dims.size()) result.insert(result.begin(), SymbolicSize{1});
    auto joined = result.end() - std::ssize(dims);
    for (const SymbolicSize& dim : dims) {
      // Two different symbols tell nothing, since either may be 1.
      if (!dim.Is(1) && *joined != dim) {
        *joined = *joined == SymbolicSize{1} ? std::optional(dim) : std::nullopt;
      }
      ++joined;
    }
  }
  return result;
}

// Numbers that stand in for the unknown sizes of one node's inputs.
struct Probe {
  int64_t StandIn(int64_t index) const { return first + step * index; }

  int64_t first;
  int64_t step;
};

// Runs the op's own shape rule on stand-ins. A dimension that comes out as the same size's stand-in
// twice is a copy of it: the two sets differ in their ratios and in their differences.
std::vector<PartialSizes> ProbeShapeRule(const Node& node, OperandList operands,
                                         SymbolicInputs inputs) {
  constexpr Probe kProbes[] = {{10007, 1009}, {30011, 4001}};
  constexpr size_t kMaxUnknowns = 8;
  SymbolicDims unknowns;
  std::vector<TypeVector> results;
  for (const Probe& probe : kProbes) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      Dims dims;
      for (const SymbolicSize& dim : *inputs[i]->dims) {
        const size_t index = std::ranges::find(unknowns, dim) - unknowns.begin();
        if (!dim.is_constant() && index == unknowns.size()) unknowns.push_back(dim);
        dims.push_back(dim.is_constant() ? dim.factor : probe.StandIn(index));
      }
      if (unknowns.size() > kMaxUnknowns) return {};
      operands[i].type.shape = Shape(dims);
    }
    absl::StatusOr<TypeVector> types = InferTypes(node, operands);
    if (!types.ok()) return {};
    results.push_back(*std::move(types));
  }

  std::vector<PartialSizes> outputs(node.num_outputs());
  for (int i = 0; i < node.num_outputs(); ++i) {
    const Shape& first = results[0][i].shape;
    const Shape& second = results[1][i].shape;
    outputs[i].resize(std::min(first.rank(), second.rank()));
    for (int axis = 0; axis < std::ssize(outputs[i]); ++axis) {
      for (int index = 0; index < std::ssize(unknowns); ++index) {
        if (first[axis] == kProbes[0].StandIn(index) && second[axis] == kProbes[1].StandIn(index)) {
          outputs[i][axis] = unknowns[index];
        }
      }
    }
  }
  return outputs;
}

PartialSizes ReshapeDims(const SymbolicValue& input, const PartialSizes& target) {
  const std::optional<SymbolicDims> sizes = Complete(target);
  const auto dims = input.dims && sizes ? Reshaped(*input.dims, *sizes) : std::nullopt;
  return dims ? PartialSizes(dims->begin(), dims->end()) : target;
}

PartialSizes TileDims(const SymbolicDims& input, PartialSizes multiples) {
  multiples.resize(input.size());
  for (size_t axis = 0; axis < input.size(); ++axis) {
    if (multiples[axis]) multiples[axis] = ProductOf({*multiples[axis], input[axis]});
  }
  return multiples;
}

}  // namespace

bool PassesOnDims(const Node& node) { return SourceOf(node).has_value(); }

std::vector<PartialSizes> DeriveDims(const Node& node, const OperandList& operands,
                                     SymbolicInputs inputs) {
  const std::optional<Source> source = SourceOf(node);
  if (!source) return {};
  const auto elements = [&](int input) { return inputs[input]->elements.value_or(PartialSizes()); };
  const bool has_ranks = std::ranges::all_of(
      inputs, [](const SymbolicValue* input) { return input->dims.has_value(); });
  switch (*source) {
    case Source::kShapeRule:
      if (!has_ranks || node.output()->shape().is_static()) return {};
      return ProbeShapeRule(node, operands, inputs);
    case Source::kBroadcast:
      if (!has_ranks) return {};
      return {BroadcastDims(inputs)};
    case Source::kFirstInputsElements:
      return {elements(0)};
    case Source::kSecondInputsElements:
      return {elements(1)};
    case Source::kReshape:
      return {ReshapeDims(*inputs[0], elements(1))};
    case Source::kTile:
      if (!has_ranks) return {};
      return {TileDims(*inputs[0]->dims, elements(1))};
    case Source::kRange:
      if (elements(0) != PartialSizes{SymbolicSize{0}}) return {};
      if (elements(2) != PartialSizes{SymbolicSize{1}}) return {};
      return {elements(1)};
  }
  return {};
}

}  // namespace planish
