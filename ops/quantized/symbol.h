// Arithmetic on arrays in C++'s notation, so that a lowering can follow its kernel step by step.
#pragma once

#include <concepts>
#include <optional>

#include "primitives/builder.h"

namespace planish::quantized {

// An array of a program that is being built. Arithmetic on constant scalars is done at once, so a
// constant range costs nothing at run time.
class Symbol {
 public:
  Symbol(prim::Builder& builder, prim::Array array)
      : builder_(&builder), array_(std::move(array)) {}

  prim::Builder& builder() const { return *builder_; }
  const prim::Array& array() const { return array_; }
  DType dtype() const { return array_.dtype; }
  // The value of a constant float32, float64 or bool scalar.
  std::optional<double> known() const;

  // A scalar of the same type.
  Symbol Like(double value) const { return {*builder_, builder_->Scalar(dtype(), value)}; }
  Symbol As(DType dtype) const;
  Symbol Wide() const { return As(DType::kFloat64); }
  Symbol Reshaped(DimSpan dims) const { return {*builder_, prim::Builder::Reshape(array_, dims)}; }

 private:
  prim::Builder* builder_;
  prim::Array array_;
};

Symbol Apply(prim::Opcode opcode, const Symbol& x);
// A float32 that meets a float64 is widened. A plain number takes the other operand's type.
Symbol Apply(prim::Opcode opcode, const Symbol& a, const Symbol& b);
inline Symbol Apply(prim::Opcode opcode, const Symbol& a, double b) {
  return Apply(opcode, a, a.Like(b));
}
inline Symbol Apply(prim::Opcode opcode, double a, const Symbol& b) {
  return Apply(opcode, b.Like(a), b);
}

template <typename A, typename B>
concept HasSymbol = std::same_as<A, Symbol> || std::same_as<B, Symbol>;

template <typename A, HasSymbol<A> B>
Symbol operator+(const A& a, const B& b) {
  return Apply(prim::Opcode::kAdd, a, b);
}
template <typename A, HasSymbol<A> B>
Symbol operator-(const A& a, const B& b) {
  return Apply(prim::Opcode::kSub, a, b);
}
template <typename A, HasSymbol<A> B>
Symbol operator*(const A& a, const B& b) {
  return Apply(prim::Opcode::kMul, a, b);
}
template <typename A, HasSymbol<A> B>
Symbol operator/(const A& a, const B& b) {
  return Apply(prim::Opcode::kDiv, a, b);
}
template <typename A, HasSymbol<A> B>
Symbol operator<(const A& a, const B& b) {
  return Apply(prim::Opcode::kLess, a, b);
}
template <typename A, HasSymbol<A> B>
Symbol operator<=(const A& a, const B& b) {
  return Apply(prim::Opcode::kLessEqual, a, b);
}
template <typename A, HasSymbol<A> B>
Symbol Equal(const A& a, const B& b) {
  return Apply(prim::Opcode::kEqual, a, b);
}
inline Symbol operator-(const Symbol& x) { return Apply(prim::Opcode::kNeg, x); }
inline Symbol operator!(const Symbol& x) { return Apply(prim::Opcode::kNot, x); }
inline Symbol operator&(const Symbol& a, const Symbol& b) {
  return Apply(prim::Opcode::kAnd, a, b);
}

Symbol Select(const Symbol& condition, const Symbol& if_true, const Symbol& if_false);
// As their namesakes in std, also for NaN.
inline Symbol Min(const Symbol& a, const Symbol& b) { return Select(b < a, b, a); }
inline Symbol Max(const Symbol& a, const Symbol& b) { return Select(a < b, b, a); }
inline Symbol Clamp(const Symbol& x, const Symbol& low, const Symbol& high) {
  return Min(Max(x, low), high);
}
inline Symbol Abs(const Symbol& x) { return Apply(prim::Opcode::kAbs, x); }
inline Symbol Floor(const Symbol& x) { return Apply(prim::Opcode::kFloor, x); }
inline Symbol NearbyInt(const Symbol& x) { return Apply(prim::Opcode::kRoundToEven, x); }
Symbol Round(const Symbol& x);

// Leaves the op to its kernel unless `condition` is true everywhere.
void Require(const Symbol& condition);

}  // namespace planish::quantized
