// Where tensors enter a graph: constants and placeholders.

#include "core/status.h"
#include "ops/structure/register.h"

namespace planish {
namespace {

absl::Status ConstShape(OpContext& op) {
  op.set_output_shape(0, op.attrs().Get<Tensor>("value").shape());
  return absl::OkStatus();
}

absl::Status DeclaredShape(OpContext& op) {
  op.set_output_shape(0, op.attrs().Get<Shape>("shape"));
  return absl::OkStatus();
}

// A fed placeholder has become a parameter by the time anything runs.
absl::StatusOr<Kernel> UnfedKernel(const KernelSetup& op) {
  return InvalidArgument("this placeholder must be fed a ",
                         TensorType{op.output_dtype(), op.output_shape()}.ToString());
}

}  // namespace

void RegisterSourceOps(OpTable& ops) {
  ops.Add({.signature = "Const() -> (output: dtype) {value: tensor}",
           .traits = kConstant | kInfallible,
           .shape = ConstShape});
  ops.Add({.signature = "Placeholder() -> (output: dtype) {shape: shape = shape[*]}",
           .traits = kFeedable,
           .shape = DeclaredShape,
           .kernel = UnfedKernel});
  ops.Add({.signature = "PlaceholderV2() -> (output: dtype) {shape: shape}",
           .traits = kFeedable,
           .shape = DeclaredShape,
           .kernel = UnfedKernel});
  // Pruning turns it into a parameter or, when it is not fed, an Identity.
  ops.Add({.signature = "PlaceholderWithDefault(input: dtype) -> (output: dtype) {shape: shape}",
           .traits = kFeedable | kAcceptsUnranked,
           .shape = DeclaredShape});
}

}  // namespace planish
