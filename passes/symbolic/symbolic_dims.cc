#include "passes/symbolic/symbolic_dims.h"

#include <algorithm>
#include <iterator>

namespace planish {
namespace {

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

bool PassesOnDims(const Node& node) {
  return node.Has(kElementwise | kLinearDims | kShapeFromInput) || node.Is("Reshape") ||
         node.Is("Tile") || node.Is("Range");
}

std::vector<PartialSizes> DeriveDims(const Node& node, const OperandList& operands,
                                     SymbolicInputs inputs) {
  const auto elements = [&](size_t input) {
    return inputs[input]->elements.value_or(PartialSizes());
  };
  if (node.Has(kShapeFromInput)) {
    const std::vector<ArgSpec>& args = node.op().signature.inputs;
    return {elements(std::ranges::find_if(args, &ArgSpec::is_static) - args.begin())};
  }
  if (node.Is("Reshape")) return {ReshapeDims(*inputs[0], elements(1))};
  if (node.Is("Range")) {
    if (elements(0) != PartialSizes{SymbolicSize{0}}) return {};
    if (elements(2) != PartialSizes{SymbolicSize{1}}) return {};
    return {elements(1)};
  }

  const auto has_rank = [](const SymbolicValue* input) { return input->dims.has_value(); };
  if (!std::ranges::all_of(inputs, has_rank)) return {};
  if (node.Has(kElementwise)) return {BroadcastDims(inputs)};
  if (node.Is("Tile")) return {TileDims(*inputs[0]->dims, elements(1))};
  if (!node.Has(kLinearDims) || node.output()->shape().is_static()) return {};
  return ProbeShapeRule(node, operands, inputs);
}

}  // namespace planish
