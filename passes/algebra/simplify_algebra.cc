#include "passes/algebra/simplify_algebra.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "passes/algebra/arithmetic_rules.h"
#include "passes/rewrite/matching.h"

namespace planish {
namespace {

bool IsIntegerOrBool(DType dtype) { return IsInteger(dtype) || dtype == DType::kBool; }

// Whether a kernel that has nothing to compute gives back the bits that it took.
bool KeepsBits(DType dtype) {
  return IsIntegerOrBool(dtype) || IsWideFloat(dtype) || IsComplex(dtype);
}

ValueList CancelInvolution(Node& root, Rewrite& rewrite) {
  const Node& inner = *rewrite.LookThrough(root.input(0));
  const bool cancels =
      ApplySameOp(root, inner) && KeepsBits(root.output()->dtype()) && CannotFail(root);
  return cancels ? ValueList{inner.input(0)} : ValueList{};
}

ValueList DropRepeatedOp(Node& root, Rewrite& /*rewrite*/) {
  const bool is_idle = root.num_inputs() == 1 && ApplySameOp(root, *root.input(0)->node());
  return is_idle ? ValueList{root.input(0)} : ValueList{};
}

ValueList DropRepeatedOperand(Node& root, Rewrite& /*rewrite*/) {
  const bool is_idle = root.num_inputs() == 2 && root.input(0) == root.input(1) &&
                       IsIntegerOrBool(root.output()->dtype()) && root.Has(kInfallible);
  return is_idle ? ValueList{root.input(0)} : ValueList{};
}

ValueList DropSumOfOne(Node& root, Rewrite& /*rewrite*/) {
  const bool is_idle = root.num_inputs() == 1 && KeepsBits(root.output()->dtype());
  return is_idle ? ValueList{root.input(0)} : ValueList{};
}

ValueList NegateComparison(Node& root, Rewrite& rewrite) {
  static constexpr std::pair<absl::string_view, absl::string_view> kOpposites[] = {
      {"Equal", "NotEqual"}, {"Less", "GreaterEqual"}, {"Greater", "LessEqual"}};
  const Node& inner = *rewrite.LookThrough(root.input(0));
  for (const auto& [one, other] : kOpposites) {
    if ((!inner.Is(one) && !inner.Is(other)) || !HasOneUse(inner.output())) continue;
    if (one != "Equal" && !IsInteger(inner.input(0)->dtype())) {
      return rewrite.Decline("a NaN is neither less nor greater than a number");
    }
    return {rewrite.Add(inner.Is(one) ? other : one, inner.inputs(), inner.attrs())};
  }
  return {};
}

// x && false, x || true
ValueList TakeDecidingOperand(Node& root, Rewrite& rewrite, SymbolicShapes& shapes) {
  for (const int side : {0, 1}) {
    Value* deciding = root.input(side);
    if (UniformValue(deciding) == (root.Is("LogicalOr") ? 1 : 0) &&
        DropOperand(root.input(1 - side), deciding, rewrite, shapes)) {
      return {deciding};
    }
  }
  return {};
}

ValueList SelectOnConstant(Node& root, Rewrite& rewrite, SymbolicShapes& shapes) {
  const std::optional<double> truth = UniformValue(root.input(0));
  if (!truth) return {};
  Value* condition = root.input(0);
  Value* taken = root.input(*truth != 0 ? 1 : 2);
  Value* other = root.input(*truth != 0 ? 2 : 1);
  // Select does not broadcast.
  const bool has_right_shapes =
      root.Is("SelectV2") ||
      (shapes.HaveEqualDims(taken, other) &&
       (condition->shape().is_scalar() || shapes.HaveEqualDims(taken, condition)));
  if (has_right_shapes && DropOperand(condition, taken, rewrite, shapes) &&
      DropOperand(other, taken, rewrite, shapes)) {
    return {taken};
  }
  return rewrite.Decline("what it does not take may broadcast or fail");
}

ValueList SelectOnNegation(Node& root, Rewrite& rewrite) {
  const Node* negation = rewrite.Match(root.input(0), "LogicalNot");
  if (negation == nullptr) return {};
  return {rewrite.Add(root.op().name(), {negation->input(0), root.input(2), root.input(1)})};
}

// Both round the same real number, if the divisor and its reciprocal are normal.
ValueList DivideByPowerOfTwo(Node& root, Rewrite& rewrite) {
  const Tensor* divisor = root.input(1)->constant();
  if (divisor == nullptr || divisor->size() != 1) return {};
  Value* product = nullptr;
  VisitType(TypeList<float, double>{}, divisor->dtype(), [&]<typename T>(T) {
    const T number = *divisor->data<T>();
    int exponent = 0;
    if (std::abs(std::frexp(number, &exponent)) != T{0.5}) return;
    if (!std::isnormal(number) || !std::isnormal(1 / number)) return;
    Value* reciprocal = rewrite.Constant(Tensor::Scalar(1 / number).Reshaped(divisor->shape()));
    product = rewrite.Add("Mul", {root.input(0), reciprocal});
  });
  return IfAny(product);
}

ValueList SquareDifference(Node& root, Rewrite& rewrite) {
  const Node* difference = rewrite.Match(root.input(0), "Sub");
  const DType dtype = root.output()->dtype();
  if (difference == nullptr || !HasOneUse(root.input(0))) return {};
  if (!IsWideFloat(dtype) && !IsIndexType(dtype)) return {};
  return {rewrite.Add("SquaredDifference", difference->inputs())};
}

// All lines of the result are equal. Keras counts the rows and columns of a causal mask so.
ValueList ScanOneLine(Node& root, Rewrite& rewrite) {
  const Node* fill = rewrite.Match(root.input(0), "Fill");
  const Shape& shape = root.input(0)->shape();
  if (fill == nullptr || !fill->input(1)->shape().is_scalar() || !ConstantInts(fill->input(0)) ||
      !HasValidOperands(root) || !shape.is_static())
    return {};
  const std::optional<Dims> axis = ConstantAxes(root.input(1), shape.rank());
  if (!axis || shape.num_elements() <= shape[axis->front()]) return {};
  Dims line(shape.rank(), 1);
  line[axis->front()] = shape[axis->front()];
  Value* terms = rewrite.Add("Fill", {AddIndices(rewrite, line), fill->input(1)});
  return {rewrite.Add("BroadcastTo", {rewrite.AddLike(root, {terms, root.input(1)}),
                                      AddIndices(rewrite, shape.dims())})};
}

}  // namespace

absl::StatusOr<bool> SimplifyAlgebra(Module& module, PassContext& context) {
  SymbolicShapes shapes;
  std::vector<Rule> rules = {
      {"inverse pairs", kInvolution, CancelInvolution},
      {"repeated ops", kIdempotent, DropRepeatedOp},
      {"repeated operands", kIdempotent, DropRepeatedOperand},
      {"sums of one", {"AddN"}, DropSumOfOne},
      {"comparisons negated", {"LogicalNot"}, NegateComparison},
      {"deciding operands", {"LogicalAnd", "LogicalOr"}, shapes.Bind(TakeDecidingOperand)},
      {"selections", {"Select", "SelectV2"}, shapes.Bind(SelectOnConstant)},
      {"selections", {"Select", "SelectV2"}, SelectOnNegation},
      {"divisions by a power of two", {"Div", "RealDiv"}, DivideByPowerOfTwo},
      {"scans of one number", {"Cumsum", "Cumprod"}, ScanOneLine},
      {"squared differences", {"Square"}, SquareDifference},
  };
  std::ranges::move(ArithmeticRules(IsIntegerOrBool, shapes), std::back_inserter(rules));
  return ApplyRules(module, context, rules);
}

}  // namespace planish
