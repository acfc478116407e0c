// Formulas, in which users write patterns, replacements, decompositions and new nodes.
#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "api/edit/handles.h"
#include "graph/attr.h"

namespace planish::edit {

// One output of a term. It belongs to no graph and never changes, and copies share the term.
class Expr {
 public:
  // A parameter of a pattern.
  struct Wildcard {
    int index;
  };
  struct Literal {
    Tensor value;
    // What it becomes where no op needs another.
    DType dtype;
  };
  struct Application {
    std::string op;
    std::vector<Expr> inputs;
    // As the user gave them, before FitAttrs.
    AttrMap attrs;
  };
  using Term = std::variant<Wildcard, Literal, ValueRef, Application>;

  explicit Expr(Wildcard wildcard) : term_(std::make_shared<Term>(wildcard)) {}
  explicit Expr(ValueRef value) : term_(std::make_shared<Term>(std::move(value))) {}
  // A copy of the tensor.
  static absl::StatusOr<Expr> Constant(const Tensor& tensor);
  // For numbers that were written without a dtype, and which so prefer 32 bits.
  static absl::StatusOr<Expr> Numbers(const Tensor& tensor);
  static absl::StatusOr<Expr> Apply(std::string op, std::vector<Expr> inputs, AttrMap attrs);
  absl::StatusOr<Expr> Output(int index) const;

  // Its address tells a term that is used twice from two that look alike.
  const Term& term() const { return *term_; }
  template <typename T>
  const T* try_as() const {
    return std::get_if<T>(term_.get());
  }
  // Of an application.
  int port() const { return port_; }

 private:
  Expr(Term term, int depth) : term_(std::make_shared<Term>(std::move(term))), depth_(depth) {}

  std::shared_ptr<const Term> term_;
  int port_ = 0;
  int depth_ = 0;
};

}  // namespace planish::edit
