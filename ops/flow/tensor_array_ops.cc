// The TensorArray ops, in their three versions. A `flow` carries nothing: it only orders them.

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/substitute.h"
#include "core/status.h"
#include "ops/flow/container_op.h"
#include "ops/flow/items.h"
#include "ops/flow/register.h"
#include "ops/flow/tensor_array.h"

namespace planish::flow {
namespace {

// Sets a new handle, and the flow that version 3 has beside it.
void SetHandle(const KernelArgs& args, DType dtype, std::shared_ptr<TensorArray> array) {
  args.output(0) = ArrayHandle(dtype, std::move(array));
  if (args.outputs().size() > 1) args.output(1) = Tensor::Scalar(0.0f);
}

absl::Status PassFlowOn(const KernelArgs& args) {
  return Assign(args.output(), args.inputs().back()->Retained());
}

absl::StatusOr<TensorArray*> ArrayToRead(const KernelArgs& args, DType dtype) {
  ASSIGN_OR_RETURN(TensorArray * array, ArrayOf(args.input(0)));
  RETURN_IF_ERROR(CheckItemDType(dtype, array->dtype()));
  return array;
}

std::vector<int32_t> AllIndices(const TensorArray& array) {
  std::vector<int32_t> indices(array.size());
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

absl::StatusOr<std::vector<Tensor>> ReadMany(TensorArray& array,
                                             absl::Span<const int32_t> indices) {
  RETURN_IF_ERROR(CheckLength(std::ssize(indices)));
  std::vector<Tensor> items;
  for (const int32_t index : indices) {
    ASSIGN_OR_RETURN(items.emplace_back(), array.Read(index));
  }
  return items;
}

absl::StatusOr<Kernel> NewArrayKernel(const KernelSetup& op) {
  const AttrMap& attrs = op.attrs();
  const TensorArray::Options options{
      .dtype = attrs.Type("dtype"),
      .element_shape = attrs.Get<Shape>("element_shape"),
      .may_grow = attrs.Bool("dynamic_size"),
      .clears_after_read = attrs.Bool("clear_after_read"),
      .has_identical_shapes = attrs.HasFlag("identical_element_shapes")};
  return Kernel{[options, dtype = op.output_dtype()](const KernelArgs& args) -> absl::Status {
    ASSIGN_OR_RETURN(auto array, TensorArray::Make(options, args.input(0).IntAt(0)));
    SetHandle(args, dtype, std::move(array));
    return absl::OkStatus();
  }};
}

absl::StatusOr<Kernel> GradientKernel(const KernelSetup& op) {
  return Kernel{[source = op.attrs().String("source"),
                 dtype = op.output_dtype()](const KernelArgs& args) -> absl::Status {
    ASSIGN_OR_RETURN(TensorArray * array, ArrayOf(args.input(0)));
    Shape leading;
    if (args.inputs().size() > 2) {
      ASSIGN_OR_RETURN(leading, ReadElementShape(args.input(2)));
    }
    ASSIGN_OR_RETURN(auto gradient, array->Gradient(source, leading.dims()));
    SetHandle(args, dtype, std::move(gradient));
    return absl::OkStatus();
  }};
}

absl::Status RunWrite(const KernelArgs& args) {
  ASSIGN_OR_RETURN(TensorArray * array, ArrayOf(args.input(0)));
  RETURN_IF_ERROR(array->Write(*args.input(1).data<int32_t>(), args.input(2)));
  return PassFlowOn(args);
}

absl::Status RunScatter(const KernelArgs& args) {
  ASSIGN_OR_RETURN(TensorArray * array, ArrayOf(args.input(0)));
  RETURN_IF_ERROR(CheckItemDType(args.input(2).dtype(), array->dtype()));
  ASSIGN_OR_RETURN(const std::vector<Tensor> rows, RowsFor(args.input(1), args.input(2)));
  for (size_t i = 0; i < rows.size(); ++i) {
    RETURN_IF_ERROR(array->Write(args.input(1).data<int32_t>()[i], rows[i]));
  }
  return PassFlowOn(args);
}

absl::Status WriteAll(const KernelArgs& args, const absl::StatusOr<std::vector<Tensor>>& items) {
  ASSIGN_OR_RETURN(TensorArray * array, ArrayOf(args.input(0)));
  RETURN_IF_ERROR(items.status());
  const int64_t count = std::ssize(*items);
  if (count < array->size() || (count > array->size() && !array->may_grow())) {
    return InvalidArgument("there are ", count, " parts for ", array->size(), " items");
  }
  for (int64_t i = 0; i < count; ++i) RETURN_IF_ERROR(array->Write(i, (*items)[i]));
  return PassFlowOn(args);
}

absl::Status RunUnpack(const KernelArgs& args) { return WriteAll(args, Unstack(args.input(1))); }

absl::Status RunSplit(const KernelArgs& args) {
  return WriteAll(args, Split(args.input(1), args.input(2)));
}

absl::Status RunRead(DType dtype, const KernelArgs& args) {
  ASSIGN_OR_RETURN(TensorArray * array, ArrayToRead(args, dtype));
  return Assign(args.output(), array->Read(*args.input(1).data<int32_t>()));
}

// Without indices it takes every item.
absl::StatusOr<Kernel> GatherKernel(const KernelSetup& op) {
  return Kernel{
      [dtype = op.output_dtype(), has_indices = op.num_inputs() > 2,
       shape = op.attrs().Get<Shape>("element_shape")](const KernelArgs& args) -> absl::Status {
        ASSIGN_OR_RETURN(TensorArray * array, ArrayToRead(args, dtype));
        RETURN_IF_ERROR(array->NarrowElementShape(shape));
        ASSIGN_OR_RETURN(const std::vector<Tensor> items,
                         has_indices ? ReadMany(*array, args.input(1).values<int32_t>())
                                     : ReadMany(*array, AllIndices(*array)));
        return Assign(args.output(), Stack(dtype, array->element_shape(), items));
      }};
}

absl::StatusOr<Kernel> ConcatKernel(const KernelSetup& op) {
  const Shape shape = WithRows(kUnknownDim, op.attrs().Get<Shape>("element_shape_except0"));
  return Kernel{[dtype = op.output_dtype(), shape](const KernelArgs& args) -> absl::Status {
    ASSIGN_OR_RETURN(TensorArray * array, ArrayToRead(args, dtype));
    ASSIGN_OR_RETURN(const std::vector<Tensor> items, ReadMany(*array, AllIndices(*array)));
    return Concatenate(dtype, shape, items, {}, args.outputs());
  }};
}

absl::Status RunSize(const KernelArgs& args) {
  ASSIGN_OR_RETURN(const TensorArray* array, ArrayOf(args.input(0)));
  args.output() = Tensor::Scalar(static_cast<int32_t>(array->size()));
  return absl::OkStatus();
}

absl::Status RunClose(const KernelArgs& args) {
  ASSIGN_OR_RETURN(TensorArray * array, ArrayOf(args.input(0)));
  array->Close();
  return absl::OkStatus();
}

// In these signatures $0 is the version, and $1 the handle's type.
void RegisterVersion(OpTable& ops, const char* version, const char* handle, Traits traits) {
  const auto add = [&](const char* signature, std::vector<RankCheck> checks,
                       std::vector<Shape> shapes, KernelFactory kernel, Traits own = 0) {
    Add(ops, {absl::Substitute(signature, version, handle), traits | own | kContainer,
              std::move(checks), std::move(shapes), std::move(kernel)});
  };
  const RankCheck index = {1, "index", 0};
  const RankCheck indices = {1, "indices", 1};
  add(R"(TensorArrayWrite$0(handle: $1, index: int32, value: T, flow_in: float32)
          -> (flow_out: float32))",
      {index, {3, "flow_in", 0}}, {Shape()}, Always(RunWrite), kStoresTensor);
  add(R"(TensorArrayScatter$0(handle: $1, indices: int32, value: T, flow_in: float32)
          -> (flow_out: float32))",
      {indices, {2, "value", RankCheck::kAtLeastVector}, {3, "flow_in", 0}}, {Shape()},
      Always(RunScatter));
  add(R"(TensorArraySplit$0(handle: $1, value: T, lengths: int64, flow_in: float32)
          -> (flow_out: float32))",
      {{1, "value", RankCheck::kAtLeastVector}, {2, "lengths", 1}, {3, "flow_in", 0}}, {Shape()},
      Always(RunSplit));
  add("TensorArrayRead$0(handle: $1, index: int32, flow_in: float32) -> (value: dtype)", {index},
      {}, WithOutputDType(RunRead));
  add(R"(TensorArrayGather$0(handle: $1, indices: int32, flow_in: float32) -> (value: dtype)
          {element_shape: shape = shape[*]})",
      {indices}, {}, GatherKernel);
  add(R"(TensorArrayConcat$0(handle: $1, flow_in: float32) -> (value: dtype, lengths: int64)
          {element_shape_except0: shape = shape[*]})",
      {}, {Shape::Unranked(), Shape::OfRank(1)}, ConcatKernel);
  add("TensorArraySize$0(handle: $1, flow_in: float32) -> (size: int32)", {}, {Shape()},
      Always(RunSize));
  add("TensorArrayClose$0(handle: $1) -> ()", {}, {}, Always(RunClose));
}

}  // namespace

void RegisterTensorArrayOps(OpTable& ops) {
  RegisterVersion(ops, "", "string", 0);
  RegisterVersion(ops, "V2", "string", 0);
  RegisterVersion(ops, "V3", "resource", kStateful);

  const std::string attrs = R"({dtype: type, element_shape: shape = shape[*],
      dynamic_size: bool = false, clear_after_read: bool = true, tensor_array_name: string = "")";
  const RankCheck size = {0, "size", 0};
  for (const std::string version : {"", "V2"}) {
    Add(ops, {absl::StrCat("TensorArray", version, "(size: int32) -> (handle: string)", attrs, "}"),
              kStateful | kContainer,
              {size},
              {Shape{2}},
              NewArrayKernel});
    Add(ops, {"TensorArrayGrad" + version +
                  "(handle: string, flow_in: float32) -> (grad_handle: string) {source: string}",
              kStateful | kContainer,
              {},
              {Shape{2}},
              GradientKernel});
  }
  const std::vector<Shape> handle_and_flow = {Shape(), Shape()};
  Add(ops, {"TensorArrayV3(size: int32) -> (handle: resource, flow: float32)" + attrs +
                ", identical_element_shapes: bool = false}",
            kStateful | kContainer,
            {size},
            handle_and_flow,
            NewArrayKernel});
  Add(ops, {R"(TensorArrayGradV3(handle: resource, flow_in: float32)
                -> (grad_handle: resource, flow_out: float32) {source: string})",
            kStateful | kContainer,
            {},
            handle_and_flow,
            GradientKernel});
  Add(ops, {R"(TensorArrayGradWithShape(handle: resource, flow_in: float32, shape_to_prepend: int32)
                -> (grad_handle: resource, flow_out: float32) {source: string})",
            kStateful | kContainer,
            {{2, "shape_to_prepend", 1}},
            handle_and_flow,
            GradientKernel});

  Add(ops, {.signature = R"(TensorArrayPack(handle: string, flow_in: float32) -> (value: dtype)
                {element_shape: shape = shape[*]})",
            .traits = kContainer,
            .kernel = GatherKernel});
  Add(ops, {.signature = R"(TensorArrayUnpack(handle: string, value: T, flow_in: float32)
                -> (flow_out: float32))",
            .traits = kContainer,
            .checks = {{1, "value", RankCheck::kAtLeastVector}, {2, "flow_in", 0}},
            .shapes = {Shape()},
            .kernel = Always(RunUnpack)});
}

}  // namespace planish::flow
