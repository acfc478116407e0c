#include "passes/algebra/fold_shape_arithmetic.h"

#include <algorithm>

#include "passes/rewrite/matching.h"
#include "passes/symbolic/symbolic_elements.h"
#include "passes/symbolic/symbolic_shapes.h"

namespace planish {
namespace {

// The rest is for fold-constants.
bool ReadsVariableSizes(const Node& root) {
  return IsIndexType(root.output()->dtype()) &&
         std::ranges::any_of(root.inputs(),
                             [](const Value* in) { return in->constant() == nullptr; });
}

std::optional<Tensor> KnownTensor(Value* value, SymbolicShapes& shapes) {
  const std::optional<SymbolicDims> sizes = shapes.SizesIn(value);
  if (!sizes || !std::ranges::all_of(*sizes, &SymbolicSize::is_constant)) return std::nullopt;
  return IndexTensor(value->dtype(), KnownShape(*sizes).dims())
      .Reshaped(KnownShape(*shapes.DimsOf(value)));
}

ValueList FoldKnownSizes(Node& root, Rewrite& rewrite, SymbolicShapes& shapes) {
  if (root.num_outputs() == 0 || !ReadsVariableSizes(root)) return {};
  ValueList values(root.num_outputs());
  bool folds_any = false;
  for (Value* output : root.outputs()) {
    if (output->uses().empty() && root.num_outputs() > 1) continue;
    const std::optional<Tensor> tensor = KnownTensor(output, shapes);
    if (!tensor || tensor->byte_size() > rewrite.context().options().fold_cap()) continue;
    values[output->index()] = rewrite.Constant(*tensor);
    folds_any = true;
  }
  if (!folds_any) return {};
  shapes.SkipArithmetic(root.output(), rewrite);
  if (root.num_outputs() > 1) {
    const Node& rest = *rewrite.AddLike(root, root.inputs())->node();
    for (int i = 0; i < root.num_outputs(); ++i) {
      if (values[i] == nullptr) values[i] = rest.output(i);
    }
  }
  return values;
}

// Where each size stands in the shape of one tensor, which is the origin of those that are unknown.
struct Selection {
  Value* origin = nullptr;
  Dims axes;
};

std::optional<Selection> SelectFromOrigin(const SymbolicDims& sizes, SymbolicShapes& shapes) {
  const auto unknown = std::ranges::find_if_not(sizes, &SymbolicSize::is_constant);
  const auto origin = unknown != sizes.end() ? shapes.OriginOf(*unknown) : std::nullopt;
  if (!origin) return std::nullopt;
  const SymbolicDims& dims = *shapes.DimsOf(origin->value);
  Selection selection{origin->value};
  for (const SymbolicSize& size : sizes) {
    const auto found = std::ranges::find(dims, size);
    if (found == dims.end()) return std::nullopt;
    selection.axes.push_back(found - dims.begin());
  }
  return selection;
}

Value* AddShape(Rewrite& rewrite, Value* measured, DType dtype) {
  return rewrite.Add("Shape", {measured}, {{"out_type", dtype}});
}

ValueList ReadSizesAtOrigin(Node& root, Rewrite& rewrite, SymbolicShapes& shapes) {
  if (!ReadsVariableSizes(root)) return {};
  const DType dtype = root.output()->dtype();
  const std::optional<SymbolicDims> sizes = shapes.SizesIn(root.output());
  if (!sizes) return {};
  const Shape shape = KnownShape(*shapes.DimsOf(root.output()));
  const std::optional<Selection> selection = SelectFromOrigin(*sizes, shapes);

  ValueList candidates = shapes.SkipArithmetic(root.output(), rewrite);
  if (selection) candidates.insert(candidates.begin(), selection->origin);
  for (Value* candidate : candidates) {
    if (shape.rank() != 1 || shapes.DimsOf(candidate) != sizes) continue;
    if (root.Is("Shape") && root.input(0) == candidate) return {};
    return {AddShape(rewrite, candidate, dtype)};
  }

  // Only in place of a selection, which has as many nodes.
  const Node& source = *root.input(0)->node();
  const bool selects =
      root.Is("StridedSlice") || root.Is("Slice") || root.Is("Gather") || root.Is("GatherV2");
  if (!selection || !selects || !source.Is("Shape") || source.input(0) == selection->origin) {
    return {};
  }
  return {rewrite.Add(
      "GatherV2", {AddShape(rewrite, selection->origin, dtype),
                   rewrite.Constant(IndexTensor(DType::kInt32, selection->axes).Reshaped(shape)),
                   rewrite.Constant(Tensor::Scalar(0))})};
}

// Prod(Shape(x)) is Size(x), even without a rank.
ValueList CountElements(Node& root, Rewrite& rewrite) {
  const Node* shape = rewrite.Match(root.input(0), "Shape");
  if (shape == nullptr || !HasOneUse(root.input(0)) || root.attrs().Bool("keep_dims")) return {};
  if (ConstantAxes(root.input(1), /*rank=*/1) != Dims{0}) return {};
  return {rewrite.Add("Size", {shape->input(0)}, {{"out_type", root.output()->dtype()}})};
}

}  // namespace

absl::StatusOr<bool> FoldShapeArithmetic(Module& module, PassContext& context) {
  SymbolicShapes shapes;
  const Rule rules[] = {
      {"sizes folded", IsShapeArithmetic, shapes.Bind(FoldKnownSizes)},
      {"sizes read at their origin",
       {"ConcatV2", "Gather", "GatherV2", "Pack", "Shape", "Slice", "StridedSlice"},
       shapes.Bind(ReadSizesAtOrigin)},
      {"products of a shape", {"Prod"}, CountElements},
  };
  return ApplyRules(module, context, rules);
}

}  // namespace planish
