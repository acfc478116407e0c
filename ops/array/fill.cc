// Ops that repeat one element.

#include <utility>
#include <vector>

#include "core/status.h"
#include "ops/array/copy_plan.h"
#include "ops/array/op_forms.h"
#include "ops/array/register.h"
#include "ops/array/shape_rules.h"
#include "ops/support/allocating.h"
#include "ops/support/infallible.h"
#include "ops/support/variant.h"

namespace planish::array {
namespace {

absl::Status FillShape(OpContext& op) {
  RETURN_IF_ERROR(CheckOneElement(op, 1, "value"));
  ASSIGN_OR_RETURN(const Shape shape, ReadShape(op, 0, "dims"));
  return shape.has_rank() ? SetOutputDims(op, shape.dims()) : absl::OkStatus();
}

std::vector<SymView> FillViews(const ViewContext& op, const SymView& /*value*/) {
  return {SymView().BroadcastTo(op.Sizes(0))};
}

absl::StatusOr<Tensor> OneOf(DType dtype) { return FromInts(dtype, {}, {1}); }

template <int kValue>
absl::StatusOr<Kernel> LikeKernel(const KernelSetup& op) {
  if (kValue == 0 && op.output_dtype() == DType::kVariant) return VariantZerosKernel();
  ASSIGN_OR_RETURN(Tensor scalar, (kValue == 0 ? ZeroOf : OneOf)(op.output_dtype()));
  CopyPlan plan;
  plan.Fill(std::move(scalar), StridedView::Dense(op.output_shape().dims()));
  return std::move(plan).Finish();
}

template <int kValue>
std::vector<prim::Array> LowerLike(const LoweringContext& op) {
  prim::Builder& builder = op.builder();
  return {builder.Broadcast(builder.Scalar(op.output_dtype(), kValue), op.input(0).dims)};
}

absl::Status EmptyShape(OpContext& op) {
  RETURN_IF_ERROR(CheckRank(op, 0, "shape", 1));
  ASSIGN_OR_RETURN(const Shape shape, ReadShape(op, 0, "shape"));
  return shape.has_rank() ? SetOutputDims(op, shape.dims()) : absl::OkStatus();
}

}  // namespace

void RegisterFillOps(OpTable& ops) {
  Add(ops, {.signature = R"(Fill(static dims: index_type, value: T) -> (output: T)
                {index_type: type = int32})",
            .traits = kAcceptsUnranked | kRepeatsElements | kShapeFromInput | kFreeOperands,
            .shape = FillShape,
            .source = 1,
            .free_views = FillViews});
  ops.Add({.signature = "ZerosLike(x: T) -> (y: T)",
           .traits = kElementwise | kIdempotent,
           .shape = UnchangedShape,
           .kernel = LikeKernel<0>,
           .lower = LowerLike<0>,
           .trait_rule = InfallibleFor(kNumbers | kBools)});
  ops.Add({.signature = "OnesLike(x: T) -> (y: T)",
           .traits = kElementwise | kIdempotent,
           .shape = UnchangedShape,
           .kernel = LikeKernel<1>,
           .lower = LowerLike<1>,
           .trait_rule = InfallibleFor(kNumbers | kBools)});
  // Zeros even without `init`, so that no run shows another's data.
  ops.Add({.signature = "Empty(static shape: int32) -> (output: dtype) {init: bool = false}",
           .traits = kStateful,
           .shape = EmptyShape,
           .kernel = LikeKernel<0>});
}

}  // namespace planish::array
