#include "api/edit/expr.h"

#include <algorithm>
#include <utility>

#include "core/status.h"

namespace planish::edit {
namespace {

// Emitting, matching and freeing a formula all recurse.
constexpr int kMaxDepth = 256;

DType Narrowed(DType dtype) {
  if (dtype == DType::kFloat64) return DType::kFloat32;
  if (dtype == DType::kComplex128) return DType::kComplex64;
  return dtype == DType::kInt64 ? DType::kInt32 : dtype;
}

}  // namespace

absl::StatusOr<Expr> Expr::Constant(const Tensor& tensor) {
  ASSIGN_OR_RETURN(Tensor copy, tensor.Clone());
  return Expr(Literal{std::move(copy), tensor.dtype()}, 0);
}

absl::StatusOr<Expr> Expr::Numbers(const Tensor& tensor) {
  ASSIGN_OR_RETURN(Tensor owned, tensor.Retained());
  return Expr(Literal{std::move(owned), Narrowed(tensor.dtype())}, 0);
}

absl::StatusOr<Expr> Expr::Apply(std::string op, std::vector<Expr> inputs, AttrMap attrs) {
  int depth = 1;
  for (const Expr& input : inputs) depth = std::max(depth, input.depth_ + 1);
  if (depth > kMaxDepth) {
    return InvalidArgument("a formula may be ", kMaxDepth,
                           " ops deep; add a longer one to the graph in parts");
  }
  return Expr(Application{std::move(op), std::move(inputs), std::move(attrs)}, depth);
}

absl::StatusOr<Expr> Expr::Output(int index) const {
  if (try_as<Application>() == nullptr)
    return InvalidArgument("only an op in a formula has other outputs");
  if (index < 0) return InvalidArgument("there is no output ", index);
  Expr other = *this;
  other.port_ = index;
  return other;
}

}  // namespace planish::edit
