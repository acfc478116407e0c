// Computations that belong to no graph yet.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "planish/attr.h"
#include "planish/tensor.h"

namespace planish::v1 {

class Expr;

// The first output of an op. Attributes that have a default, or follow from the inputs, may be left
// out.
Expr Op(const std::string& op, const std::vector<Expr>& inputs, const Attrs& attrs = {});

// A formula over ops, constants and a graph's values. It never changes, and copies share it.
// Whatever is wrong with it is reported by the call that it is given to.
class Expr {
 public:
  // A constant takes the dtype that its op needs, and is otherwise float32, int32 or the tensor's.
  // A tensor's elements are copied.
  // NOLINTBEGIN(google-explicit-constructor): so that `0.5 * x` is a formula.
  Expr(double number);
  Expr(int number);
  Expr(const Tensor& tensor);
  // NOLINTEND(google-explicit-constructor)
  // There is no move, which would leave an empty one behind.
  Expr(const Expr&) = default;
  Expr& operator=(const Expr&) = default;

  // Another output of the same op.
  Expr output(int index) const;

  friend Expr operator+(const Expr& a, const Expr& b) { return Op("AddV2", {a, b}); }
  friend Expr operator-(const Expr& a, const Expr& b) { return Op("Sub", {a, b}); }
  friend Expr operator*(const Expr& a, const Expr& b) { return Op("Mul", {a, b}); }
  friend Expr operator/(const Expr& a, const Expr& b) { return Op("RealDiv", {a, b}); }
  friend Expr operator-(const Expr& x) { return Op("Neg", {x}); }

 protected:
  friend struct Handles;
  struct Impl;

  explicit Expr(std::shared_ptr<const Impl> impl) : impl_(std::move(impl)) {}

  std::shared_ptr<const Impl> impl_;
};

}  // namespace planish::v1
