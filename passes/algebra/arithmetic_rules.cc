#include "passes/algebra/arithmetic_rules.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "passes/rewrite/matching.h"

namespace planish {
namespace {

bool HasNeutralOperand(const OpDef& op) { return op.neutral_operand != nullptr; }

ValueList DropNeutralOperand(Node& root, Rewrite& rewrite, SymbolicShapes& shapes) {
  for (const int side : {1, 0}) {
    const std::optional<double> operand = UniformValue(root.input(side));
    const std::optional<double> neutral = root.op().neutral_operand(root.output()->dtype(), side);
    if (!operand || operand != neutral) continue;
    if (std::signbit(*operand) != std::signbit(*neutral)) {
      return rewrite.Decline("it turns -0 into 0");
    }
    Value* kept = root.input(1 - side);
    if (DropOperand(root.input(side), kept, rewrite, shapes)) return {kept};
    rewrite.Decline("its neutral operand may broadcast or fail");
  }
  return {};
}

// Null unless the value is one constant float.
Value* AddNegatedConstant(Rewrite& rewrite, const Value* value) {
  const Tensor* constant = value->constant();
  if (constant == nullptr || constant->size() != 1) return nullptr;
  Value* negated = nullptr;
  VisitType(TypeList<float, double>{}, constant->dtype(), [&]<typename T>(T) {
    negated = rewrite.Constant(Tensor::Scalar(-*constant->data<T>()).Reshaped(constant->shape()));
  });
  return negated;
}

ValueList AbsorbNegation(Node& root, Rewrite& rewrite) {
  const DType dtype = root.output()->dtype();
  if (!IsWideFloat(dtype) && !IsIndexType(dtype)) return {};
  for (const int side : {1, 0}) {
    if (!root.input(side)->node()->Is("Neg")) continue;
    Value* positive = rewrite.LookThrough(root.input(side))->input(0);
    Value* other = root.input(1 - side);
    if (root.Is("Add")) return {rewrite.Add("Sub", {other, positive})};
    if (root.Is("Sub"))
      return side == 1 ? ValueList{rewrite.Add("AddV2", {other, positive})} : ValueList{};

    const Node* second = rewrite.Match(other, "Neg");
    ValueList operands = {positive, positive};
    operands[1 - side] = second != nullptr ? second->input(0) : AddNegatedConstant(rewrite, other);
    if (operands[1 - side] != nullptr) return {rewrite.Add(root.op().name(), operands)};
  }
  return {};
}

ValueList DropReduction(Node& root, Rewrite& rewrite) {
  const Shape& shape = root.input(0)->shape();
  const std::optional<Dims> axes = ConstantAxes(root.input(1), shape.rank());
  if (!axes || std::ranges::any_of(*axes, [&](int64_t axis) { return shape[axis] != 1; }))
    return {};
  if (!axes->empty() && !HasValidOperands(root)) return {};
  if (IsFloat(root.output()->dtype()) && (root.Is("Sum") || root.Is("Mean"))) {
    return rewrite.Decline("it turns -0 into 0");
  }
  if (axes->empty() || root.attrs().Bool("keep_dims")) return {root.input(0)};
  return {rewrite.Add("Squeeze", {root.input(0)}, {{"squeeze_dims", Attr::ListOf(*axes)}})};
}

}  // namespace

bool DropOperand(Value* other, Value* kept, Rewrite& rewrite, SymbolicShapes& shapes) {
  const Node& source = *other->node();
  const bool is_like_kept =
      (source.Is("ZerosLike") || source.Is("OnesLike")) && source.input(0) == kept;
  if (!other->shape().is_scalar() && !is_like_kept) {
    const std::optional<SymbolicDims>& narrow = shapes.DimsOf(other);
    const std::optional<SymbolicDims>& wide = shapes.DimsOf(kept);
    const auto fits = [](const SymbolicSize& a, const SymbolicSize& b) {
      return a.Is(1) || a == b;
    };
    if (!narrow || !wide || narrow->size() > wide->size() ||
        !std::equal(narrow->rbegin(), narrow->rend(), wide->rbegin(), fits)) {
      return false;
    }
  }
  // A Fill can't fail if its sizes are those that some tensor has.
  if (source.Is("Fill") && source.input(1)->constant() != nullptr && HasValidOperands(source)) {
    const std::optional<SymbolicDims> sizes = shapes.SizesIn(source.input(0));
    if (sizes && sizes == shapes.DimsOf(other)) {
      shapes.SkipArithmetic(rewrite.LookThrough(other)->input(0), rewrite);
      return true;
    }
  }
  return SkipUnneeded(other, rewrite);
}

std::vector<Rule> ArithmeticRules(bool (*applies)(DType), SymbolicShapes& shapes) {
  std::vector<Rule> rules = {
      {"neutral operands", HasNeutralOperand, shapes.Bind(DropNeutralOperand)},
      {"negations absorbed", {"Add", "Sub", "Mul", "RealDiv"}, AbsorbNegation},
      {"reductions of one element", kReduction, DropReduction},
  };
  for (Rule& rule : rules) {
    rule.apply = [applies, apply = std::move(rule.apply)](Node& root, Rewrite& rewrite) {
      return applies(root.output()->dtype()) ? apply(root, rewrite) : ValueList{};
    };
  }
  return rules;
}

}  // namespace planish
