#include "planish/expr.h"

#include <utility>

#include "api/cpp/conversions.h"
#include "api/cpp/handles.h"

namespace planish::v1 {
namespace {

template <typename Work>
Expr Make(Work work) {
  return Handles::Wrap(Guarded([&]() -> absl::StatusOr<edit::Expr> { return work(); }));
}

}  // namespace

Expr::Expr(double number)
    : Expr(Make([&] { return edit::Expr::Numbers(planish::Tensor::Scalar(number)); })) {}

Expr::Expr(int number)
    : Expr(Make([&] { return edit::Expr::Numbers(planish::Tensor::Scalar(number)); })) {}

Expr::Expr(const Tensor& tensor)
    : Expr(Make([&]() -> absl::StatusOr<edit::Expr> {
        ASSIGN_OR_RETURN(const planish::Tensor borrowed, FromPublic(tensor));
        return edit::Expr::Constant(borrowed);
      })) {}

Expr Expr::output(int index) const {
  return Make([&] { return impl_->expr.ok() ? impl_->expr->Output(index) : impl_->expr; });
}

Expr Op(const std::string& op, const std::vector<Expr>& inputs, const Attrs& attrs) {
  return Make([&]() -> absl::StatusOr<edit::Expr> {
    ASSIGN_OR_RETURN(std::vector<edit::Expr> operands, Handles::UnwrapEach(inputs));
    ASSIGN_OR_RETURN(AttrMap converted, WithContext(FromPublic(attrs), op));
    return edit::Expr::Apply(op, std::move(operands), std::move(converted));
  });
}

}  // namespace planish::v1
