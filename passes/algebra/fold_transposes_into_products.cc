#include "passes/algebra/fold_transposes_into_products.h"

#include <algorithm>
#include <utility>

#include "passes/rewrite/matching.h"

namespace planish {
namespace {

bool SwapsMatrixAxes(const Node& node) {
  std::optional<Dims> permutation = PermutationOf(node);
  if (!permutation || permutation->size() < 2) return false;
  std::iter_swap(permutation->end() - 2, permutation->end() - 1);
  return std::ranges::is_sorted(*permutation);
}

ValueList AbsorbTransposes(Node& root, Rewrite& rewrite) {
  for (const int i : {0, 1}) {
    const Node& transpose = *root.input(i)->node();
    if (!SwapsMatrixAxes(transpose)) continue;
    if (root.Is("BatchMatMul") && IsComplex(root.input(i)->dtype())) {
      return rewrite.Decline("its flags would also conjugate");
    }
    ValueList operands = {root.input(0), root.input(1)};
    operands[i] = rewrite.LookThrough(root.input(i))->input(0);
    AttrMap attrs = root.attrs();
    const absl::string_view flag = TransposeFlag(root, i);
    attrs.Set(flag, !attrs.Bool(flag));
    return {rewrite.Add(root.op().name(), operands, std::move(attrs))};
  }
  return {};
}

}  // namespace

absl::StatusOr<bool> FoldTransposesIntoProducts(Module& module, PassContext& context) {
  return ApplyRules(module, context,
                    {{"transposes folded", {"MatMul", "BatchMatMul"}, AbsorbTransposes}});
}

}  // namespace planish
