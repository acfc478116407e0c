// The ops that change a variable. Each is atomic, whatever `use_locking` says.

#include <functional>
#include <utility>

#include "core/status.h"
#include "ops/array/indices.h"
#include "ops/array/scatter.h"
#include "ops/array/strided_slice.h"
#include "ops/state/register.h"
#include "ops/state/variable.h"
#include "ops/support/element_types.h"
#include "ops/support/row_update.h"

namespace planish {
namespace {

// `change(args, value)` works in place. The op's last input has the variable's dtype.
template <typename Change>
Kernel UpdatingKernel(Change change) {
  return {[change = std::move(change)](const KernelArgs& args) -> absl::Status {
    ASSIGN_OR_RETURN(Variable * variable, ObjectOf<Variable>(args.input(0)));
    RETURN_IF_ERROR(variable->CheckDType(args.inputs().back()->dtype()));
    return variable->Update([&](Tensor& value) { return change(args, value); });
  }};
}

absl::StatusOr<Kernel> AssignKernel(const KernelSetup& op) {
  return Kernel{[keeps_shape = op.attrs().Bool("validate_shape")](const KernelArgs& args) {
    ASSIGN_OR_RETURN(Variable * variable, ObjectOf<Variable>(args.input(0)));
    return variable->Assign(args.input(1), keeps_shape);
  }};
}

OpSpec AccumulateOp(const char* name, Update update) {
  const auto kernel = [update](const KernelSetup& op) -> absl::StatusOr<Kernel> {
    ASSIGN_OR_RETURN(const RowUpdate merge,
                     RowUpdate::Of(update, op.input_dtype(1), op.input_shape(1).num_elements()));
    return UpdatingKernel([merge](const KernelArgs& args, Tensor& value) {
      if (value.shape() != args.input(1).shape()) {
        return InvalidArgument("a variable of shape ", value.shape().ToString(),
                               " can't be updated by a value of shape ",
                               args.input(1).shape().ToString());
      }
      merge(value, 0, args.input(1), 0);
      return absl::OkStatus();
    });
  };
  return {.signature = absl::StrCat(name, "(resource: resource, value: dtype) -> ()"),
          .traits = kStateful,
          .kernel = kernel};
}

absl::Status CheckIndices(OpContext& op) {
  return array::CheckIndexType(op.input_dtype(1), "indices");
}

OpSpec ScatterOp(const char* suffix, Update update) {
  return {
      .signature = absl::StrCat("ResourceScatter", suffix,
                                "(resource: resource, indices: Tindices, updates: dtype) -> ()"),
      .traits = kStateful,
      .shape = CheckIndices,
      .kernel = [update](const KernelSetup&) {
        return UpdatingKernel([update](const KernelArgs& args, Tensor& value) {
          return array::Scatter(update, value, args.input(1), args.input(2), args.pool());
        });
      }};
}

OpSpec ScatterNdOp(const char* suffix, Update update) {
  const auto kernel = [update](const KernelSetup& op) -> absl::StatusOr<Kernel> {
    ASSIGN_OR_RETURN(const bool ignores_bad, array::IgnoresBadIndices(op.attrs()));
    return UpdatingKernel([=](const KernelArgs& args, Tensor& value) {
      return array::ScatterNd(update, value, args.input(1), args.input(2), ignores_bad,
                              args.pool());
    });
  };
  return {.signature = absl::StrCat("ResourceScatterNd", suffix,
                                    R"((ref: resource, indices: Tindices, updates: T) -> ()
                  {use_locking: bool = true, bad_indices_policy: string = ""})"),
          .traits = kStateful,
          .shape = CheckIndices,
          .kernel = kernel};
}

absl::StatusOr<Kernel> SliceAssignKernel(const KernelSetup& op) {
  return UpdatingKernel([attrs = op.attrs()](const KernelArgs& args, Tensor& value) {
    return array::AssignStridedSlice(attrs, args, value);
  });
}

absl::Status CountShape(OpContext& op) {
  op.set_output_shape(0, {});
  return absl::OkStatus();
}

absl::Status CountUpTo(int64_t limit, Tensor& counter, Tensor& before) {
  if (!counter.shape().is_scalar()) {
    return InvalidArgument("the counter must be a scalar, not ", counter.shape().ToString());
  }
  if (counter.IntAt(0) >= limit) return OutOfRange("the counter has reached its limit of ", limit);
  before.CopyFrom(counter);
  VisitType(TypeList<int32_t, int64_t>{}, counter.dtype(), [&]<typename T>(T) {
    *counter.mutable_data<T>() = static_cast<T>(counter.IntAt(0) + 1);
  });
  return absl::OkStatus();
}

absl::StatusOr<Kernel> CountKernel(const KernelSetup& op) {
  const DType dtype = op.output_dtype();
  if (dtype != DType::kInt32 && dtype != DType::kInt64) return NoKernelFor(dtype);
  return Kernel{[dtype, limit = op.attrs().Int("limit")](const KernelArgs& args) -> absl::Status {
    ASSIGN_OR_RETURN(Variable * variable, ObjectOf<Variable>(args.input(0)));
    RETURN_IF_ERROR(variable->CheckDType(dtype));
    return variable->Update([&](Tensor& value) { return CountUpTo(limit, value, args.output()); });
  }};
}

absl::StatusOr<Kernel> DestroyKernel(const KernelSetup& op) {
  return Kernel{[may_be_absent = op.attrs().Bool("ignore_lookup_error")](const KernelArgs& args) {
    ASSIGN_OR_RETURN(Variable * variable, ObjectOf<Variable>(args.input(0)));
    if (variable->Clear() || may_be_absent) return absl::OkStatus();
    return NotFound("variable '", variable->name(), "' is not initialized");
  }};
}

}  // namespace

void RegisterVariableWriteOps(OpTable& ops) {
  ops.Add({.signature = R"(AssignVariableOp(resource: resource, value: dtype) -> ()
               {validate_shape: bool = false})",
           .traits = kStateful | kAssignsVariable | kStoresTensor,
           .kernel = AssignKernel});
  ops.Add(AccumulateOp("AssignAddVariableOp", Update::kAdd));
  ops.Add(AccumulateOp("AssignSubVariableOp", Update::kSub));
  for (const auto& [suffix, update] : {std::pair{"Update", Update::kAssign},
                                       {"Add", Update::kAdd},
                                       {"Sub", Update::kSub},
                                       {"Min", Update::kMin},
                                       {"Max", Update::kMax}}) {
    ops.Add(ScatterOp(suffix, update));
    ops.Add(ScatterNdOp(suffix, update));
  }
  ops.Add(ScatterOp("Mul", Update::kMul));
  ops.Add(ScatterOp("Div", Update::kDiv));
  ops.Add({.signature = absl::StrCat(R"(ResourceStridedSliceAssign(ref: resource, begin: Index,
               end: Index, strides: Index, value: T) -> ())",
                                     array::kSliceMaskAttrs),
           .traits = kStateful,
           .kernel = SliceAssignKernel});
  ops.Add({.signature = "ResourceCountUpTo(resource: resource) -> (output: T) {limit: int}",
           .traits = kStateful,
           .shape = CountShape,
           .kernel = CountKernel});
  ops.Add({.signature =
               "DestroyResourceOp(resource: resource) -> () {ignore_lookup_error: bool = true}",
           .traits = kStateful,
           .kernel = DestroyKernel});
}

}  // namespace planish
