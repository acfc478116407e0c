#include "ops/quantized/symbol.h"

#include <cmath>

#include "primitives/opcode_rules.h"

namespace planish::quantized {
namespace {

using enum prim::Opcode;

// A float32 result is this, rounded: float64 has so many more digits that rounding twice is safe.
std::optional<double> Compute(prim::Opcode opcode, double a, double b) {
  switch (opcode) {
    case kNeg:
      return -a;
    case kAbs:
      return std::abs(a);
    case kNot:
      return a == 0;
    case kFloor:
      return std::floor(a);
    case kAdd:
      return a + b;
    case kSub:
      return a - b;
    case kMul:
      return a * b;
    case kDiv:
      return a / b;
    case kAnd:
      return a != 0 && b != 0;
    case kEqual:
      return a == b;
    case kLess:
      return a < b;
    case kLessEqual:
      return a <= b;
    default:
      return std::nullopt;
  }
}

std::optional<Symbol> Folded(prim::Opcode opcode, const Symbol& a, const Symbol& b) {
  const std::optional<double> x = a.known();
  const std::optional<double> y = b.known();
  const std::optional<double> result = x && y ? Compute(opcode, *x, *y) : std::nullopt;
  if (!result) return std::nullopt;
  return Symbol(a.builder(), a.builder().Scalar(ResultType(opcode, a.dtype()), *result));
}

}  // namespace

std::optional<double> Symbol::known() const {
  const auto* constant = builder_->program()[array_.id].As<prim::Constant>();
  std::optional<double> value;
  if (constant == nullptr || constant->value.size() != 1) return value;
  VisitType(TypeList<float, double, bool>{}, constant->value.dtype(),
            [&]<typename T>(T) { value = *constant->value.data<T>(); });
  return value;
}

Symbol Symbol::As(DType dtype) const {
  if (dtype == array_.dtype) return *this;
  const std::optional<double> value = known();
  // Every signed type from int32 up holds these.
  const bool folds = value && (IsFloat(dtype) ||
                               (IsSignedInteger(dtype) && ElementSize(dtype) >= sizeof(int32_t) &&
                                std::abs(*value) <= INT32_MAX));
  return {*builder_, folds ? builder_->Scalar(dtype, *value) : builder_->Convert(array_, dtype)};
}

Symbol Apply(prim::Opcode opcode, const Symbol& x) {
  if (const std::optional<Symbol> folded = Folded(opcode, x, x)) return *folded;
  return {x.builder(), x.builder().Unary(opcode, x.array())};
}

Symbol Apply(prim::Opcode opcode, const Symbol& a, const Symbol& b) {
  if (a.dtype() != b.dtype()) return Apply(opcode, a.Wide(), b.Wide());
  if (const std::optional<Symbol> folded = Folded(opcode, a, b)) return *folded;
  return {a.builder(), a.builder().Binary(opcode, a.array(), b.array())};
}

Symbol Select(const Symbol& condition, const Symbol& if_true, const Symbol& if_false) {
  prim::Builder& b = condition.builder();
  if (const std::optional<double> choice = condition.known()) {
    const Symbol& chosen = *choice != 0 ? if_true : if_false;
    const Symbol& other = *choice != 0 ? if_false : if_true;
    if (AtMost(other.array().size(), chosen.array().size())) return chosen;
  }
  return {b, b.Select(condition.array(), if_true.array(), if_false.array())};
}

// Adding a half itself would carry the number just below it up to 1.
Symbol Round(const Symbol& x) {
  const double almost_half =
      x.dtype() == DType::kFloat32 ? std::nextafter(0.5F, 0.0F) : std::nextafter(0.5, 0.0);
  const Symbol magnitude = Floor(Abs(x) + almost_half);
  return Select(x < 0, -magnitude, magnitude);
}

void Require(const Symbol& condition) {
  if (const std::optional<double> holds = condition.known(); !holds) {
    condition.builder().Guard(condition.array());
  } else if (*holds == 0) {
    condition.builder().Refuse("its range is not one that is compiled");
  }
}

}  // namespace planish::quantized
