#include "passes/algebra/simplify_casts.h"

#include <limits>

#include "passes/rewrite/matching.h"

namespace planish {
namespace {

// How many bits of a magnitude the type holds exactly. 0 for what is not a native number.
int DigitsOf(DType dtype) {
  int digits = 0;
  VisitType(NativeTypes{}, dtype, [&]<typename T>(T) { digits = std::numeric_limits<T>::digits; });
  return digits;
}

bool HoldsEveryValue(DType holder, DType integers) {
  if (!IsInteger(integers) && integers != DType::kBool) return false;
  if (IsSignedInteger(integers) && !IsSignedInteger(holder) && !IsFloat(holder)) return false;
  return DigitsOf(holder) >= DigitsOf(integers);
}

ValueList RemoveIdleCast(Node& root, Rewrite& /*rewrite*/) {
  return root.input(0)->dtype() == root.output()->dtype() ? ValueList{root.input(0)} : ValueList{};
}

ValueList MergeCasts(Node& root, Rewrite& rewrite) {
  const Node* inner = rewrite.Match(root.input(0), "Cast");
  if (inner == nullptr) return {};
  const DType from = inner->input(0)->dtype();
  const DType middle = inner->output()->dtype();
  const DType to = root.output()->dtype();
  if (!HoldsEveryValue(middle, from) || inner->attrs().Bool("Truncate")) {
    return rewrite.Decline("the cast before it may change a value");
  }
  // An integer that is out of range wraps, and a float need not.
  if (IsFloat(middle) && IsInteger(to) && !HoldsEveryValue(to, from)) {
    return rewrite.Decline("it may overflow");
  }
  if (DigitsOf(to) == 0 || root.attrs().Bool("Truncate")) return {};
  return {from == to ? inner->input(0) : rewrite.Add("Cast", {inner->input(0)}, {{"DstT", to}})};
}

// Folding then converts the one element.
ValueList CastBeforeFilling(Node& root, Rewrite& rewrite) {
  const Node* fill = rewrite.Match(root.input(0), "Fill");
  if (fill == nullptr || !HasOneUse(fill->output()) || DigitsOf(root.output()->dtype()) == 0)
    return {};
  return {
      rewrite.Add("Fill", {fill->input(0), rewrite.Add("Cast", {fill->input(1)}, root.attrs())})};
}

}  // namespace

absl::StatusOr<bool> SimplifyCasts(Module& module, PassContext& context) {
  return ApplyRules(module, context,
                    {{"casts removed", {"Cast"}, RemoveIdleCast},
                     {"casts merged", {"Cast"}, MergeCasts},
                     {"casts of a fill", {"Cast"}, CastBeforeFilling}});
}

}  // namespace planish
