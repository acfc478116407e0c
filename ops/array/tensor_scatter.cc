// Ops that give a tensor with some slices, picked by index, updated.

#include "core/status.h"
#include "ops/array/indices.h"
#include "ops/array/register.h"
#include "ops/array/scatter.h"
#include "ops/array/shape_rules.h"
#include "ops/support/allocating.h"

namespace planish::array {
namespace {

constexpr char kPolicyAttr[] = R"( {bad_indices_policy: string = ""})";

// The updates follow the indices.
absl::Status SetScatteredShape(OpContext& op, const Shape& target, int indices) {
  RETURN_IF_ERROR(IgnoresBadIndices(op.attrs()).status());
  RETURN_IF_ERROR(CheckMinRank(op, indices, "indices", 2));
  RETURN_IF_ERROR(
      CheckScatterNdShapes(target, op.input_shape(indices), op.input_shape(indices + 1)));
  return target.has_rank() ? SetOutputDims(op, target.dims()) : absl::OkStatus();
}

absl::Status ScatterNdShape(OpContext& op) {
  RETURN_IF_ERROR(CheckRank(op, 2, "shape", 1));
  ASSIGN_OR_RETURN(const Shape target, ReadShape(op, 2, "shape"));
  return SetScatteredShape(op, target, 0);
}

absl::StatusOr<Kernel> ScatterNdKernel(const KernelSetup& op) {
  return Kernel{[ignores_bad = *IgnoresBadIndices(op.attrs())](const KernelArgs& args) {
    FillWithZeros(args.output());
    return ScatterNd(Update::kAdd, args.output(), args.input(0), args.input(1), ignores_bad,
                     args.pool());
  }};
}

OpSpec TensorScatterOp(const char* name, const char* input, Update update) {
  return {
      .signature = absl::StrCat(name, "(", input,
                                ": T, indices: Tindices, updates: T) -> (output: T)", kPolicyAttr),
      .traits = kAcceptsUnranked,
      .shape = [](OpContext& op) { return SetScatteredShape(op, op.input_shape(0), 1); },
      .kernel =
          [update](const KernelSetup& op) {
            const bool ignores_bad = *IgnoresBadIndices(op.attrs());
            return Kernel{[=](const KernelArgs& args) {
              args.output().CopyFrom(args.input(0));
              return ScatterNd(update, args.output(), args.input(1), args.input(2), ignores_bad,
                               args.pool());
            }};
          },
  };
}

absl::Status InplaceShape(OpContext& op) {
  RETURN_IF_ERROR(CheckRank(op, 1, "i", 1));
  RETURN_IF_ERROR(CheckMinRank(op, 2, "v", 1));
  RETURN_IF_ERROR(CheckScatterShapes(op.input_shape(0), op.input_shape(1), op.input_shape(2)));
  return UnchangedShape(op);
}

// Row numbers wrap around. The pass lower-inplace-updates stands in for overwriting the input.
absl::Status RunInplace(Update update, const KernelArgs& args) {
  Dims rows = args.input(1).ToInts();
  if (const int64_t count = args.output().shape()[0]; count > 0) {
    for (int64_t& row : rows) row = (row % count + count) % count;
  }
  args.output().CopyFrom(args.input(0));
  if (args.output().size() == 0) return absl::OkStatus();
  return Scatter(update, args.output(), Tensor::Vector<int64_t>(rows), args.input(2), args.pool());
}

OpSpec InplaceOp(const char* name, Update update) {
  return {.signature = absl::StrCat(name, "(x: T, i: int32, v: T) -> (y: T)"),
          .traits = kUpdatesInPlace,
          .shape = InplaceShape,
          .kernel = [update](const KernelSetup&) {
            return Kernel{[update](const KernelArgs& args) { return RunInplace(update, args); }};
          }};
}

}  // namespace

void RegisterTensorScatterOps(OpTable& ops) {
  ops.Add({.signature = absl::StrCat(
               "ScatterNd(indices: Tindices, updates: T, static shape: Tindices) -> (output: T)",
               kPolicyAttr),
           .traits = kAcceptsUnranked,
           .shape = ScatterNdShape,
           .kernel = ScatterNdKernel});
  ops.Add(TensorScatterOp("TensorScatterUpdate", "tensor", Update::kAssign));
  ops.Add(TensorScatterOp("TensorScatterAdd", "tensor", Update::kAdd));
  ops.Add(TensorScatterOp("TensorScatterSub", "tensor", Update::kSub));
  ops.Add(TensorScatterOp("TensorScatterMin", "tensor", Update::kMin));
  ops.Add(TensorScatterOp("TensorScatterMax", "tensor", Update::kMax));
  ops.Add(TensorScatterOp("ScatterNdNonAliasingAdd", "input", Update::kAdd));
  ops.Add(InplaceOp("InplaceUpdate", Update::kAssign));
  ops.Add(InplaceOp("InplaceAdd", Update::kAdd));
  ops.Add(InplaceOp("InplaceSub", Update::kSub));
}

}  // namespace planish::array
