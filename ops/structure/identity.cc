// Ops that pass tensors on, or only order others.

#include "ops/structure/register.h"

namespace planish {
namespace {

absl::Status SameShapes(OpContext& op) {
  for (int i = 0; i < op.num_outputs(); ++i) op.set_output_shape(i, op.input_shape(i));
  return absl::OkStatus();
}

absl::StatusOr<Kernel> NoOpKernel(const KernelSetup& /*op*/) {
  return Kernel{[](const KernelArgs&) { return absl::OkStatus(); }};
}

}  // namespace

void RegisterIdentityOps(OpTable& ops) {
  const auto add = [&](const char* signature, Traits traits) {
    ops.Add({signature, traits | kView | kLinearDims | kAcceptsUnranked, SameShapes});
  };
  constexpr Traits kUnary = kIdentity | kInfallible | kMovesElements;
  add("Identity(input: T) -> (output: T)", kUnary);
  add("IdentityN(input: list(T)) -> (output: list(T))", kIdentity | kInfallible);
  add("StopGradient(input: T) -> (output: T)", kUnary);
  add(R"(PreventGradient(input: T) -> (output: T) {message: string = ""})", kUnary);
  // Nothing overwrites a tensor here, so these need no copy either.
  add("Snapshot(input: T) -> (output: T)", kUnary | kCopiesInTensorFlow);
  add("DeepCopy(x: T) -> (y: T)", kStateful | kCopiesInTensorFlow);
  add("GuaranteeConst(input: T) -> (output: T)", kStateful);
  ops.Add({.signature = "NoOp() -> ()", .kernel = NoOpKernel});
}

}  // namespace planish
