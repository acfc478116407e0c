// Ops that make a list.

#include <utility>
#include <vector>

#include "core/status.h"
#include "ops/flow/container_op.h"
#include "ops/flow/items.h"
#include "ops/flow/register.h"
#include "ops/flow/tensor_list.h"

namespace planish::flow {
namespace {

KernelFactory WithElementDType(absl::Status (*run)(DType, const KernelArgs&)) {
  return [run](const KernelSetup& op) {
    return Kernel{std::bind_front(run, op.attrs().Type("element_dtype"))};
  };
}

absl::Status RunEmpty(DType dtype, const KernelArgs& args) {
  ASSIGN_OR_RETURN(Shape shape, ReadElementShape(args.input(0)));
  NewList(args.output(), {dtype, std::move(shape), args.input(1).IntAt(0)});
  return absl::OkStatus();
}

absl::Status RunReserve(DType dtype, const KernelArgs& args) {
  ASSIGN_OR_RETURN(Shape shape, ReadElementShape(args.input(0)));
  return NewList(args.output(), {dtype, std::move(shape)}).Resize(args.input(1).IntAt(0));
}

// An empty list for the rows of input 0, which must fit even if there are none.
absl::StatusOr<TensorList*> ListForRows(const KernelArgs& args, const Tensor& element_shape) {
  ASSIGN_OR_RETURN(const Shape shape, ReadElementShape(element_shape));
  RETURN_IF_ERROR(CheckItemFits(RowShape(args.input(0).shape()), shape));
  return &NewList(args.output(), {args.input(0).dtype(), shape});
}

absl::Status Fill(absl::StatusOr<std::vector<Tensor>> items, TensorList& list) {
  RETURN_IF_ERROR(items.status());
  RETURN_IF_ERROR(list.Resize(std::ssize(*items)));
  for (int64_t i = 0; i < list.length(); ++i) RETURN_IF_ERROR(list.Set(i, std::move((*items)[i])));
  return absl::OkStatus();
}

absl::Status RunFromTensor(const KernelArgs& args) {
  ASSIGN_OR_RETURN(TensorList * list, ListForRows(args, args.input(1)));
  return Fill(Unstack(args.input(0)), *list);
}

absl::Status RunScatter(const KernelArgs& args) {
  ASSIGN_OR_RETURN(TensorList * list, ListForRows(args, args.input(2)));
  const int64_t length = args.inputs().size() > 3 ? args.input(3).IntAt(0) : kUnknownDim;
  if (length != kUnknownDim) RETURN_IF_ERROR(list->Resize(length));
  return list->Scatter(args.input(0), args.input(1), /*may_grow=*/length == kUnknownDim);
}

absl::Status RunSplit(const KernelArgs& args) {
  ASSIGN_OR_RETURN(Shape shape, ReadElementShape(args.input(1)));
  if (shape.is_scalar()) return InvalidArgument("element_shape must be at least a vector's");
  return Fill(Split(args.input(0), args.input(2)),
              NewList(args.output(), {args.input(0).dtype(), std::move(shape)}));
}

}  // namespace

void RegisterListCreationOps(OpTable& ops) {
  const auto add = [&](const char* signature, std::vector<RankCheck> checks, KernelFactory kernel) {
    Add(ops, {signature, kContainer, std::move(checks), {Shape()}, std::move(kernel)});
  };
  const RankCheck tensor = {0, "tensor", RankCheck::kAtLeastVector};
  const RankCheck indices = {1, "indices", 1};
  add(R"(EmptyTensorList(element_shape: shape_type, max_num_elements: int32) -> (handle: variant)
          {element_dtype: type})",
      {{1, "max_num_elements", 0}}, WithElementDType(RunEmpty));
  add(R"(TensorListReserve(element_shape: shape_type, num_elements: int32) -> (handle: variant)
          {element_dtype: type})",
      {{1, "num_elements", 0}}, WithElementDType(RunReserve));
  add(R"(TensorListFromTensor(tensor: element_dtype, element_shape: shape_type)
          -> (output_handle: variant))",
      {tensor}, Always(RunFromTensor));
  add(R"(TensorListScatter(tensor: element_dtype, indices: int32, element_shape: shape_type)
          -> (output_handle: variant))",
      {tensor, indices}, Always(RunScatter));
  add(R"(TensorListScatterV2(tensor: element_dtype, indices: int32, element_shape: shape_type,
          num_elements: int32) -> (output_handle: variant))",
      {tensor, indices, {3, "num_elements", 0}}, Always(RunScatter));
  add(R"(TensorListSplit(tensor: element_dtype, element_shape: shape_type, lengths: int64)
          -> (output_handle: variant))",
      {tensor, {2, "lengths", 1}}, Always(RunSplit));
}

}  // namespace planish::flow
