#include "passes/algebra/simplify_reshapes.h"

#include <algorithm>

#include "passes/rewrite/matching.h"
#include "passes/symbolic/symbolic_shapes.h"

namespace planish {
namespace {

bool IsReshaping(const Node& node) {
  return node.Is("Reshape") || node.Is("Squeeze") || node.Is("ExpandDims");
}

// The dimensions that a reshaping node gives, if it succeeds whatever the unknown ones are.
std::optional<SymbolicDims> CertainDims(const Node& node, SymbolicShapes& shapes) {
  const std::optional<SymbolicDims>& input = shapes.DimsOf(node.input(0));
  const std::optional<SymbolicDims>& output = shapes.DimsOf(node.output());
  if (!input || !output) return std::nullopt;
  if (node.Is("Reshape")) {
    const std::optional<SymbolicDims> target = shapes.SizesIn(node.input(1));
    if (!target || shapes.DimsOf(node.input(1))->size() != 1) return std::nullopt;
    return Reshaped(*input, *target);
  }
  if (node.Is("ExpandDims") && node.input(1)->constant() == nullptr) return std::nullopt;
  // A squeezed dimension that is unknown may not be 1.
  const auto unknown = [](const SymbolicDims& dims) {
    return std::ssize(dims) - std::ranges::count_if(dims, &SymbolicSize::is_constant);
  };
  return unknown(*input) == unknown(*output) ? Reshaped(*input, *output) : std::nullopt;
}

// Beside a 0, what a -1 stands for depends on the input's shape and not just on its size.
bool DependsOnlyOnSize(Value* target, SymbolicShapes& shapes) {
  const std::optional<SymbolicDims> sizes = shapes.SizesIn(target);
  if (!sizes) return false;
  const auto is_nonzero = [](const SymbolicSize& size) {
    return size.is_constant() && !size.Is(0);
  };
  return std::ranges::count(*sizes, SymbolicSize{-1}) == 0 ||
         std::ranges::all_of(*sizes, is_nonzero);
}

void SkipTarget(const Node& node, Rewrite& rewrite, SymbolicShapes& shapes) {
  if (node.Is("Reshape")) shapes.SkipArithmetic(node.input(1), rewrite);
}

ValueList RemoveIdleReshape(Node& root, Rewrite& rewrite, SymbolicShapes& shapes) {
  const std::optional<SymbolicDims> dims = CertainDims(root, shapes);
  if (!dims || dims != shapes.DimsOf(root.input(0))) return {};
  SkipTarget(root, rewrite, shapes);
  return {root.input(0)};
}

ValueList MergeReshapes(Node& root, Rewrite& rewrite, SymbolicShapes& shapes) {
  const Node& inner = *rewrite.LookThrough(root.input(0));
  if (!IsReshaping(inner)) return {};
  if (!CertainDims(inner, shapes)) return rewrite.Decline("the reshape before it may fail");
  SkipTarget(inner, rewrite, shapes);
  Value* source = inner.input(0);
  const std::optional<SymbolicDims> dims = CertainDims(root, shapes);
  const bool cancels = dims == shapes.DimsOf(source);
  if (!cancels && root.Is("Reshape") && DependsOnlyOnSize(root.input(1), shapes)) {
    return {rewrite.Add("Reshape", {source, root.input(1)})};
  }
  if (!dims || (!cancels && !HasOneUse(inner.output()))) return {};
  SkipTarget(root, rewrite, shapes);
  return IfAny(AddView(rewrite, source, *shapes.DimsOf(source), *dims));
}

ValueList MakeTargetConstant(Node& root, Rewrite& rewrite, SymbolicShapes& shapes) {
  if (root.input(1)->constant() != nullptr || !shapes.ElementsOf(root.input(1))) return {};
  const std::optional<SymbolicDims> dims = CertainDims(root, shapes);
  if (!dims) return rewrite.Decline("its target is not known to fit its input");
  const std::optional<Dims> target = ConstantTarget(*dims);
  if (!target) return rewrite.Decline("one -1 can't stand for what is unknown of its target");
  SkipTarget(root, rewrite, shapes);
  return {rewrite.Add("Reshape", {root.input(0), AddIndices(rewrite, *target)})};
}

}  // namespace

absl::StatusOr<bool> SimplifyReshapes(Module& module, PassContext& context) {
  SymbolicShapes shapes;
  const Rule rules[] = {
      {"reshapes removed", {"Reshape", "Squeeze"}, shapes.Bind(RemoveIdleReshape)},
      {"reshapes merged", {"Reshape", "Squeeze", "ExpandDims"}, shapes.Bind(MergeReshapes)},
      {"targets made constant", {"Reshape"}, shapes.Bind(MakeTargetConstant)},
  };
  return ApplyRules(module, context, rules);
}

}  // namespace planish
