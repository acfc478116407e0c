#include "passes/algebra/remove_no_ops.h"

#include <algorithm>

#include "passes/rewrite/matching.h"
#include "passes/symbolic/symbolic_shapes.h"

namespace planish {
namespace {

bool IsAll(const Value* value, int64_t number) {
  const std::optional<Dims> ints = ConstantInts(value);
  return ints && std::ranges::count(*ints, number) == std::ssize(*ints);
}

ValueList FirstInputIf(bool is_idle, const Node& root) {
  return is_idle && HasValidOperands(root) ? ValueList{root.input(0)} : ValueList{};
}

ValueList RemovePad(Node& root, Rewrite& rewrite) {
  if (!IsAll(root.input(1), 0)) return {};
  return FirstInputIf(!root.Is("PadV2") || SkipUnneeded(root.input(2), rewrite), root);
}

ValueList RemoveTile(Node& root, Rewrite& /*rewrite*/) {
  return FirstInputIf(IsAll(root.input(1), 1), root);
}

ValueList RemoveReverse(Node& root, Rewrite& /*rewrite*/) {
  const Tensor* selector = root.input(1)->constant();
  if (selector == nullptr || !HasValidOperands(root)) return {};
  const Shape& shape = root.input(0)->shape();
  const std::optional<Dims> axes = ConstantAxes(root.input(1), shape.rank());
  if (root.Is("ReverseV2") && !axes) return {};
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const bool is_reversed =
        axes ? std::ranges::count(*axes, axis) > 0 : selector->data<bool>()[axis];
    if (is_reversed && shape[axis] != 1) return {};
  }
  return {root.input(0)};
}

ValueList RemoveSplit(Node& root, Rewrite& /*rewrite*/) {
  const bool has_sizes = root.Is("SplitV");
  Value* whole = root.input(has_sizes ? 0 : 1);
  if (root.num_outputs() != 1 || root.input(has_sizes ? 2 : 0)->constant() == nullptr) return {};
  const bool takes_all = !has_sizes || IsAll(root.input(1), -1) ||
                         (root.input(1)->constant() != nullptr && whole->shape().is_static());
  return takes_all && HasValidOperands(root) ? ValueList{whole} : ValueList{};
}

ValueList RemoveGather(Node& root, Rewrite& /*rewrite*/) {
  const Shape& shape = root.input(0)->shape();
  const Tensor* indices = root.input(1)->constant();
  if (indices == nullptr || indices->shape().rank() != 1) return {};
  if (root.Is("GatherV2") && root.attrs().Int("batch_dims") != 0) return {};
  if (!HasValidOperands(root)) return {};
  const std::optional<Dims> axis =
      root.Is("Gather") ? Dims{0} : ConstantAxes(root.input(2), shape.rank());
  if (!axis || shape[axis->front()] != indices->size()) return {};
  for (int64_t i = 0; i < indices->size(); ++i) {
    if (indices->IntAt(i) != i) return {};
  }
  return {root.input(0)};
}

ValueList RemoveSlice(Node& root, Rewrite& rewrite, SymbolicShapes& shapes) {
  if (!IsAll(root.input(1), 0) || !HasValidOperands(root)) return {};
  const std::optional<SymbolicDims> sizes = shapes.SizesIn(root.input(2));
  const auto takes_all = [](const SymbolicSize& size, const SymbolicSize& dim) {
    return size.Is(-1) || size == dim;
  };
  if (!sizes || !std::ranges::equal(*sizes, *shapes.DimsOf(root.input(0)), takes_all)) return {};
  shapes.SkipArithmetic(root.input(2), rewrite);
  return {root.input(0)};
}

ValueList RemoveBroadcast(Node& root, Rewrite& rewrite, SymbolicShapes& shapes) {
  if (!HasValidOperands(root)) return {};
  if (shapes.SizesIn(root.input(1)) != shapes.DimsOf(root.input(0))) return {};
  shapes.SkipArithmetic(root.input(1), rewrite);
  return {root.input(0)};
}

// The dimensions of a strided slice that takes every element in order.
std::optional<SymbolicDims> DimsOfWholeSlice(const Node& slice, const SymbolicDims& input) {
  const Dims begins = *ConstantInts(slice.input(1));
  const Dims ends = *ConstantInts(slice.input(2));
  const auto is_set = [&](const char* mask, size_t i) {
    return (slice.attrs().Int(mask) >> i & 1) != 0;
  };
  size_t indexed = 0;
  for (size_t i = 0; i < begins.size(); ++i) {
    if (!is_set("ellipsis_mask", i) && !is_set("new_axis_mask", i)) ++indexed;
  }
  SymbolicDims output;
  auto dim = input.begin();
  for (size_t i = 0; i < begins.size(); ++i) {
    if (is_set("ellipsis_mask", i)) {
      for (size_t left = input.size() - indexed; left > 0; --left) output.push_back(*dim++);
    } else if (is_set("new_axis_mask", i)) {
      output.push_back({1});
    } else if (is_set("shrink_axis_mask", i)) {
      if (!(dim++)->Is(1) || (begins[i] != 0 && begins[i] != -1)) return std::nullopt;
    } else {
      const bool starts = is_set("begin_mask", i) || begins[i] == 0;
      const bool finishes = is_set("end_mask", i) || (dim->is_constant() && ends[i] >= dim->factor);
      if (!starts || !finishes) return std::nullopt;
      output.push_back(*dim++);
    }
  }
  output.insert(output.end(), dim, input.end());
  return output;
}

ValueList RemoveStridedSlice(Node& root, Rewrite& rewrite, SymbolicShapes& shapes) {
  if (!ConstantInts(root.input(1)) || !ConstantInts(root.input(2))) return {};
  if (!IsAll(root.input(3), 1) || !HasValidOperands(root)) return {};
  const SymbolicDims& input = *shapes.DimsOf(root.input(0));
  const std::optional<SymbolicDims> output = DimsOfWholeSlice(root, input);
  return output ? IfAny(AddView(rewrite, root.input(0), input, *output)) : ValueList{};
}

}  // namespace

absl::StatusOr<bool> RemoveNoOps(Module& module, PassContext& context) {
  SymbolicShapes shapes;
  const Rule rules[] = {
      {"pads", {"Pad", "PadV2", "MirrorPad"}, RemovePad},
      {"tiles", {"Tile"}, RemoveTile},
      {"reversals", {"Reverse", "ReverseV2"}, RemoveReverse},
      {"splits", {"Split", "SplitV"}, RemoveSplit},
      {"gathers", {"Gather", "GatherV2"}, RemoveGather},
      {"slices", {"Slice"}, shapes.Bind(RemoveSlice)},
      {"slices", {"StridedSlice"}, shapes.Bind(RemoveStridedSlice)},
      {"broadcasts", {"BroadcastTo"}, shapes.Bind(RemoveBroadcast)},
  };
  return ApplyRules(module, context, rules);
}

}  // namespace planish
