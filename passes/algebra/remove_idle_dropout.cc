#include "passes/algebra/remove_idle_dropout.h"

#include "passes/rewrite/matching.h"

namespace planish {
namespace {

bool IsScalar(const Value* value, double number) {
  return value->constant() != nullptr && value->shape().is_scalar() &&
         UniformValue(value) == number;
}

// The other operand, if the node combines it with that scalar and has one reader.
Value* OperandBeside(double number, const Value* value, absl::string_view op, Rewrite& rewrite) {
  const Node& node = *value->node();
  if (!node.Is(op) || !HasOneUse(value)) return nullptr;
  for (const int side : {0, 1}) {
    if (IsScalar(node.input(side), number)) return rewrite.LookThrough(value)->input(1 - side);
  }
  return nullptr;
}

// The shape of `value`, if that is uniform in [0, 1) and nothing else sees its numbers.
Value* ShapeOfUniform(Value* value, Rewrite& rewrite) {
  if (Value* unshifted = OperandBeside(0, value, "Add", rewrite)) value = unshifted;
  if (Value* unscaled = OperandBeside(1, value, "Mul", rewrite)) value = unscaled;
  const Node* random = rewrite.Match(value, "RandomUniform");
  return random != nullptr && HasOneUse(value) ? random->input(0) : nullptr;
}

// uniform >= 0
ValueList KeepAllByComparison(Node& root, Rewrite& rewrite) {
  Value* shape = IsScalar(root.input(1), 0) ? ShapeOfUniform(root.input(0), rewrite) : nullptr;
  if (shape == nullptr) return {};
  return {rewrite.Add("Fill", {shape, rewrite.Constant(Tensor::Scalar(true))})};
}

// floor(1 + uniform). The numbers are multiples of 1's last place, so the sum never rounds to 2.
ValueList KeepAllByRounding(Node& root, Rewrite& rewrite) {
  Value* uniform = OperandBeside(1, root.input(0), "Add", rewrite);
  Value* shape = uniform != nullptr ? ShapeOfUniform(uniform, rewrite) : nullptr;
  if (shape == nullptr) return {};
  const Node& sum = *root.input(0)->node();
  return {rewrite.Add("Fill", {shape, sum.input(sum.input(0) == uniform ? 1 : 0)})};
}

}  // namespace

absl::StatusOr<bool> RemoveIdleDropout(Module& module, PassContext& context) {
  return ApplyRules(module, context,
                    {{"dropouts", {"GreaterEqual"}, KeepAllByComparison},
                     {"dropouts", {"Floor"}, KeepAllByRounding}});
}

}  // namespace planish
