#include "passes/algebra/simplify_transposes.h"

#include <algorithm>

#include "passes/rewrite/matching.h"
#include "passes/symbolic/symbolic_shapes.h"

namespace planish {
namespace {

template <typename List>
List Permuted(const List& items, const Dims& permutation) {
  List result;
  for (const int64_t axis : permutation) result.push_back(items[axis]);
  return result;
}

ValueList TransposeAsView(Node& root, Rewrite& rewrite, SymbolicShapes& shapes) {
  const std::optional<Dims> permutation = PermutationOf(root);
  if (!permutation) return {};
  const SymbolicDims& dims = *shapes.DimsOf(root.input(0));
  Dims moved;
  for (const int64_t axis : *permutation) {
    if (!dims[axis].Is(1)) moved.push_back(axis);
  }
  if (!std::ranges::is_sorted(moved)) return {};
  return IfAny(AddView(rewrite, root.input(0), dims, Permuted(dims, *permutation)));
}

ValueList ComposeTransposes(Node& root, Rewrite& rewrite) {
  const Node& inner = *rewrite.LookThrough(root.input(0));
  const std::optional<Dims> first = PermutationOf(inner);
  const std::optional<Dims> second = first ? PermutationOf(root) : std::nullopt;
  if (!second) return {};
  const Dims both = Permuted(*first, *second);
  if (std::ranges::is_sorted(both)) return {inner.input(0)};
  if (!HasOneUse(inner.output())) return {};
  return {rewrite.Add("Transpose", {inner.input(0), AddIndices(rewrite, both)})};
}

// Computes the transpose of an elementwise expression from leaves that need no Transpose.
class ExpressionTransposer {
 public:
  ExpressionTransposer(Rewrite& rewrite, const Dims& permutation)
      : rewrite_(rewrite), permutation_(permutation) {}

  // Null if some leaf would need one.
  Value* Transpose(Value* value) {
    const Shape& shape = value->shape();
    if (!shape.has_rank()) return nullptr;
    if (shape.num_elements() == 1 && shape.rank() < rank()) return value;
    if (const Tensor* constant = value->constant()) return TransposeVector(*constant);
    if (shape.rank() != rank()) return nullptr;

    Node& node = *rewrite_.LookThrough(value);
    if (const std::optional<Dims> inner = PermutationOf(node)) {
      return std::ranges::is_sorted(Permuted(*inner, permutation_)) ? node.input(0) : nullptr;
    }
    if (!node.Has(kElementwise) || !HasOneUse(value) || --budget_ < 0) return nullptr;
    ValueList operands;
    for (Value* input : node.inputs()) {
      if (operands.emplace_back(Transpose(input)) == nullptr) return nullptr;
    }
    return rewrite_.AddLike(node, operands);
  }

 private:
  int rank() const { return static_cast<int>(permutation_.size()); }

  // The elements of a constant with one long axis keep their order.
  Value* TransposeVector(const Tensor& constant) {
    Dims dims = constant.shape().dims();
    dims.insert(dims.begin(), rank() - dims.size(), 1);
    if (std::ranges::count(dims, 1) < rank() - 1) return nullptr;
    return rewrite_.Constant(constant.Reshaped(Shape(Permuted(dims, permutation_))));
  }

  Rewrite& rewrite_;
  const Dims& permutation_;
  // How many more ops may be transposed, which bounds the recursion too.
  int budget_ = 16;
};

ValueList CancelAcrossElementwiseOps(Node& root, Rewrite& rewrite) {
  if (!root.input(0)->node()->Has(kElementwise)) return {};
  const std::optional<Dims> permutation = PermutationOf(root);
  if (!permutation) return {};
  return IfAny(ExpressionTransposer(rewrite, *permutation).Transpose(root.input(0)));
}

}  // namespace

absl::StatusOr<bool> SimplifyTransposes(Module& module, PassContext& context) {
  SymbolicShapes shapes;
  const Rule rules[] = {
      {"transposes composed", {"Transpose"}, ComposeTransposes},
      {"transposes cancelled", {"Transpose"}, CancelAcrossElementwiseOps},
      {"transposes that move nothing", {"Transpose"}, shapes.Bind(TransposeAsView)},
  };
  return ApplyRules(module, context, rules);
}

}  // namespace planish
