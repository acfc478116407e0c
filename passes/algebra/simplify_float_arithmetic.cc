#include "passes/algebra/simplify_float_arithmetic.h"

#include "passes/algebra/arithmetic_rules.h"
#include "passes/rewrite/matching.h"

namespace planish {
namespace {

ValueList PowerAsSquare(Node& root, Rewrite& rewrite, SymbolicShapes& shapes) {
  if (!IsWideFloat(root.output()->dtype()) || UniformValue(root.input(1)) != 2) return {};
  if (!DropOperand(root.input(1), root.input(0), rewrite, shapes)) {
    return rewrite.Decline("its exponent may broadcast or fail");
  }
  return {rewrite.Add("Square", {root.input(0)})};
}

ValueList CancelWidening(Node& root, Rewrite& rewrite) {
  const Node* widening = rewrite.Match(root.input(0), "Cast");
  if (widening == nullptr || root.attrs().Bool("Truncate")) return {};
  const DType narrow = root.output()->dtype();
  const DType wide = root.input(0)->dtype();
  const bool is_round_trip = widening->input(0)->dtype() == narrow && IsFloat(narrow) &&
                             IsFloat(wide) && ElementSize(wide) > ElementSize(narrow);
  return is_round_trip ? ValueList{widening->input(0)} : ValueList{};
}

}  // namespace

absl::StatusOr<bool> SimplifyFloatArithmetic(Module& module, PassContext& context) {
  SymbolicShapes shapes;
  std::vector<Rule> rules = ArithmeticRules(IsWideFloat, shapes);
  rules.push_back({"squares", {"Pow"}, shapes.Bind(PowerAsSquare)});
  rules.push_back({"widenings cancelled", {"Cast"}, CancelWidening});
  return ApplyRules(module, context, rules);
}

}  // namespace planish
