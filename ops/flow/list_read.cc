// Ops that read a list. An item that was never set reads as zeros.

#include <utility>
#include <vector>

#include "core/status.h"
#include "ops/flow/container_op.h"
#include "ops/flow/items.h"
#include "ops/flow/register.h"
#include "ops/flow/tensor_list.h"

namespace planish::flow {
namespace {

absl::Status RunLength(const KernelArgs& args) {
  ASSIGN_OR_RETURN(const TensorList* list, ObjectOf<TensorList>(args.input(0)));
  args.output() = Tensor::Scalar(static_cast<int32_t>(list->length()));
  return absl::OkStatus();
}

absl::Status RunElementShape(DType dtype, const KernelArgs& args) {
  ASSIGN_OR_RETURN(const TensorList* list, ObjectOf<TensorList>(args.input(0)));
  const Shape& shape = list->element_shape();
  const auto spell = [&]<typename T>(T) {
    const std::vector<T> dims(shape.dims().begin(), shape.dims().end());
    args.output() = shape.has_rank() ? Tensor::Vector<T>(dims) : Tensor::Scalar<T>(kUnknownDim);
  };
  if (VisitType(TypeList<int32_t, int64_t>{}, dtype, spell)) return absl::OkStatus();
  return InvalidArgument("shape_type must be int32 or int64, not ", DTypeName(dtype));
}

absl::Status RunGetItem(DType dtype, const KernelArgs& args) {
  ASSIGN_OR_RETURN(const TensorList* list, ListOf(args.input(0), dtype));
  const int64_t index = *args.input(1).data<int32_t>();
  RETURN_IF_ERROR(CheckIndex(index, list->length()));
  args.output() = list->items()[index];
  if (args.output().has_value()) return absl::OkStatus();
  ASSIGN_OR_RETURN(Shape shape, list->ElementShapeGiven(args.input(2)));
  return Assign(args.output(), ZerosFor(dtype, std::move(shape), list->items()));
}

absl::StatusOr<Kernel> StackKernel(const KernelSetup& op) {
  return Kernel{[dtype = op.output_dtype(),
                 length = op.attrs().Int("num_elements")](const KernelArgs& args) -> absl::Status {
    ASSIGN_OR_RETURN(const TensorList* list, ListOf(args.input(0), dtype));
    if (length != kUnknownDim && length != list->length()) {
      return InvalidArgument("the list has ", list->length(), " items, not ", length);
    }
    ASSIGN_OR_RETURN(Shape shape, list->ElementShapeGiven(args.input(1)));
    return Assign(args.output(), Stack(dtype, std::move(shape), list->items()));
  }};
}

absl::Status RunGather(DType dtype, const KernelArgs& args) {
  ASSIGN_OR_RETURN(const TensorList* list, ListOf(args.input(0), dtype));
  ASSIGN_OR_RETURN(Shape shape, list->ElementShapeGiven(args.input(2)));
  RETURN_IF_ERROR(CheckLength(args.input(1).size()));
  std::vector<Tensor> items;
  for (const int32_t index : args.input(1).values<int32_t>()) {
    RETURN_IF_ERROR(CheckIndex(index, list->length()));
    items.push_back(list->items()[index]);
  }
  return Assign(args.output(), Stack(dtype, std::move(shape), items));
}

absl::StatusOr<Kernel> ConcatKernel(const KernelSetup& op) {
  Shape shape = op.attrs().Get<Shape>("element_shape");
  // This version ignores the first dimension.
  if (shape.has_rank() && !shape.is_scalar()) shape = WithRows(kUnknownDim, RowShape(shape));
  return Kernel{[dtype = op.output_dtype(), shape](const KernelArgs& args) -> absl::Status {
    ASSIGN_OR_RETURN(const TensorList* list, ListOf(args.input(0), dtype));
    return Concatenate(dtype, shape, list->items(), {}, args.outputs());
  }};
}

absl::Status RunConcatV2(DType dtype, const KernelArgs& args) {
  ASSIGN_OR_RETURN(const TensorList* list, ListOf(args.input(0), dtype));
  ASSIGN_OR_RETURN(const Shape shape, list->ElementShapeGiven(args.input(1)));
  return Concatenate(dtype, shape, list->items(), args.input(2).values<int64_t>(), args.outputs());
}

}  // namespace

void RegisterListReadOps(OpTable& ops) {
  const auto add = [&](const char* signature, std::vector<RankCheck> checks,
                       std::vector<Shape> shapes, KernelFactory kernel, Traits traits = 0) {
    checks.push_back({0, "input_handle", 0});
    Add(ops,
        {signature, traits | kContainer, std::move(checks), std::move(shapes), std::move(kernel)});
  };
  const std::vector<Shape> tensor_and_lengths = {Shape::Unranked(), Shape::OfRank(1)};
  add("TensorListLength(input_handle: variant) -> (length: int32)", {}, {Shape()},
      Always(RunLength));
  add("TensorListElementShape(input_handle: variant) -> (element_shape: shape_type)", {}, {},
      WithOutputDType(RunElementShape));
  add(R"(TensorListGetItem(input_handle: variant, index: int32, element_shape: int32)
          -> (item: element_dtype))",
      {{1, "index", 0}}, {}, WithOutputDType(RunGetItem), kLoadsTensor);
  add(R"(TensorListStack(input_handle: variant, element_shape: int32) -> (tensor: element_dtype)
          {num_elements: int = -1})",
      {}, {}, StackKernel);
  add(R"(TensorListGather(input_handle: variant, indices: int32, element_shape: int32)
          -> (values: element_dtype))",
      {{1, "indices", 1}}, {}, WithOutputDType(RunGather));
  add(R"(TensorListConcat(input_handle: variant) -> (tensor: element_dtype, lengths: int64)
          {element_shape: shape = shape[*]})",
      {}, tensor_and_lengths, ConcatKernel);
  add(R"(TensorListConcatV2(input_handle: variant, element_shape: shape_type, leading_dims: int64)
          -> (tensor: element_dtype, lengths: int64))",
      {}, tensor_and_lengths, WithOutputDType(RunConcatV2));
}

}  // namespace planish::flow
