// Ops that give a changed list. They change the old one instead if nothing else holds it.

#include <memory>
#include <utility>
#include <vector>

#include "core/status.h"
#include "ops/array/shape_rules.h"
#include "ops/flow/container_op.h"
#include "ops/flow/items.h"
#include "ops/flow/register.h"
#include "ops/flow/tensor_list.h"

namespace planish::flow {
namespace {

// Output 0, which starts as input 0.
absl::StatusOr<TensorList*> ListToChange(const KernelArgs& args) {
  args.output() = args.TakeInput(0);
  return MakeExclusive(args.output());
}

absl::StatusOr<Kernel> SetItemKernel(const KernelSetup& op) {
  const bool may_grow = op.attrs().Bool("resize_if_index_out_of_bounds");
  return Kernel{[may_grow](const KernelArgs& args) -> absl::Status {
    ASSIGN_OR_RETURN(TensorList * list, ListToChange(args));
    const int64_t index = *args.input(1).data<int32_t>();
    if (may_grow && index >= list->length()) RETURN_IF_ERROR(list->Resize(index + 1));
    return list->Set(index, args.TakeInput(2));
  }};
}

absl::Status RunPushBack(const KernelArgs& args) {
  ASSIGN_OR_RETURN(TensorList * list, ListToChange(args));
  return list->PushBack(args.TakeInput(1));
}

absl::Status RunPopBack(DType dtype, const KernelArgs& args) {
  ASSIGN_OR_RETURN(TensorList * list, ListToChange(args));
  RETURN_IF_ERROR(CheckItemDType(dtype, list->dtype()));
  if (list->length() == 0) return InvalidArgument("the list is empty");
  args.output(1) = list->items().back();
  if (!args.output(1).has_value()) {
    ASSIGN_OR_RETURN(Shape shape, list->ElementShapeGiven(args.input(1)));
    ASSIGN_OR_RETURN(args.output(1), ZerosFor(dtype, std::move(shape), {}));
  }
  return list->Resize(list->length() - 1);
}

absl::Status RunResize(const KernelArgs& args) {
  ASSIGN_OR_RETURN(TensorList * list, ListToChange(args));
  return list->Resize(args.input(1).IntAt(0));
}

absl::Status RunScatterInto(const KernelArgs& args) {
  ASSIGN_OR_RETURN(TensorList * list, ListToChange(args));
  return list->Scatter(args.input(1), args.input(2), /*may_grow=*/true);
}

// Appends to a copy of each list in input 0, for output 0.
absl::Status AppendToEach(const KernelArgs& args,
                          absl::FunctionRef<absl::Status(int64_t, TensorList&)> append) {
  const Tensor& lists = args.input(0);
  ASSIGN_OR_RETURN(args.output(), Tensor::Allocate(DType::kVariant, lists.shape()));
  for (int64_t i = 0; i < lists.size(); ++i) {
    Tensor handle = HandleTo(DType::kVariant, lists.data<ObjectRef>()[i]);
    ASSIGN_OR_RETURN(TensorList * list, MakeExclusive(handle));
    RETURN_IF_ERROR(append(i, *list));
    args.output().mutable_data<ObjectRef>()[i] = *handle.data<ObjectRef>();
  }
  return absl::OkStatus();
}

absl::Status RunPushBackBatch(const KernelArgs& args) {
  ASSIGN_OR_RETURN(const std::vector<Tensor> rows, Unstack(args.input(1)));
  if (std::ssize(rows) != args.input(0).size()) {
    return InvalidArgument("there are ", rows.size(), " rows for ", args.input(0).size(), " lists");
  }
  return AppendToEach(args, [&](int64_t i, TensorList& list) { return list.PushBack(rows[i]); });
}

absl::Status ConcatListsShape(OpContext& op) {
  if (op.input_shape(0).IsCompatibleWith(op.input_shape(1))) return array::UnchangedShape(op);
  return InvalidArgument("the inputs must have the same shape, not ", op.input_shape(0).ToString(),
                         " and ", op.input_shape(1).ToString());
}

absl::StatusOr<Kernel> ConcatListsKernel(const KernelSetup& op) {
  return Kernel{[dtype = op.attrs().Type("element_dtype")](const KernelArgs& args) {
    return AppendToEach(args, [&](int64_t i, TensorList& list) -> absl::Status {
      const Tensor handle = HandleTo(DType::kVariant, args.input(1).data<ObjectRef>()[i]);
      ASSIGN_OR_RETURN(const TensorList* tail, ListOf(handle, dtype));
      RETURN_IF_ERROR(CheckItemDType(dtype, list.dtype()));
      if (list.element_shape() != tail->element_shape()) {
        return InvalidArgument("the element shapes ", list.element_shape().ToString(), " and ",
                               tail->element_shape().ToString(), " differ");
      }
      const int64_t start = list.length();
      RETURN_IF_ERROR(list.Resize(start + tail->length()));
      for (int64_t k = 0; k < tail->length(); ++k) {
        RETURN_IF_ERROR(list.Set(start + k, tail->items()[k]));
      }
      return absl::OkStatus();
    });
  }};
}

}  // namespace

void RegisterListUpdateOps(OpTable& ops) {
  const auto add = [&](const char* signature, std::vector<RankCheck> checks, KernelFactory kernel,
                       Traits traits = 0) {
    checks.push_back({0, "input_handle", 0});
    Add(ops, {signature, traits | kContainer, std::move(checks), {Shape()}, std::move(kernel)});
  };
  const RankCheck tensor = {1, "tensor", RankCheck::kAtLeastVector};
  add(R"(TensorListSetItem(input_handle: variant, index: int32, item: element_dtype)
          -> (output_handle: variant) {resize_if_index_out_of_bounds: bool = false})",
      {{1, "index", 0}}, SetItemKernel, kStoresTensor);
  add(R"(TensorListPushBack(input_handle: variant, tensor: element_dtype)
          -> (output_handle: variant))",
      {}, Always(RunPushBack), kStoresTensor);
  add(R"(TensorListPopBack(input_handle: variant, element_shape: int32)
          -> (output_handle: variant, tensor: element_dtype))",
      {}, WithOutputDType(RunPopBack, 1));
  add("TensorListResize(input_handle: variant, size: int32) -> (output_handle: variant)",
      {{1, "size", 0}}, Always(RunResize));
  add(R"(TensorListScatterIntoExistingList(input_handle: variant, tensor: element_dtype,
          indices: int32) -> (output_handle: variant))",
      {tensor, {2, "indices", 1}}, Always(RunScatterInto));

  Add(ops, {.signature = R"(TensorListPushBackBatch(input_handles: variant, tensor: element_dtype)
                -> (output_handles: variant))",
            .traits = kContainer,
            .checks = {{0, "input_handles", 1}, tensor},
            .shapes = {Shape::OfRank(1)},
            .kernel = Always(RunPushBackBatch)});
  ops.Add({.signature = R"(TensorListConcatLists(input_a: variant, input_b: variant)
               -> (output: variant) {element_dtype: type})",
           .traits = kAssignsOutputs | kContainer,
           .shape = ConcatListsShape,
           .kernel = ConcatListsKernel});
}

}  // namespace planish::flow
