// Handles to variables, and the ops that read through them.

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "core/status.h"
#include "graph/builder.h"
#include "ops/evaluate.h"
#include "ops/resource_table.h"
#include "ops/state/register.h"
#include "ops/state/variable.h"

namespace planish {
namespace {

// A handle's type says nothing of the variable's shape. The pass freeze-variables supplies it.
absl::Status UnknownShapes(OpContext& /*op*/) { return absl::OkStatus(); }

absl::Status ScalarShape(OpContext& op) {
  op.set_output_shape(0, {});
  return absl::OkStatus();
}

absl::StatusOr<Kernel> HandleKernel(const KernelSetup& op) {
  const std::optional<std::string> key = VariableKey(op.attrs(), op.origin());
  const std::string& shared_name = op.attrs().String("shared_name");
  const std::string name = key && !shared_name.empty() ? shared_name : op.origin().node_name();
  const TensorType type{op.attrs().Type("dtype"), op.attrs().Get<Shape>("shape")};
  return Kernel{[=](const KernelArgs& args) {
    ResourceTable* resources = args.context().resources;
    if (resources == nullptr) return FailedPrecondition("variables exist only in a session");
    const auto create = [&]() -> ObjectRef { return std::make_shared<Variable>(name, type); };
    *args.output().mutable_data<ObjectRef>() =
        key ? resources->FindOrCreate(*key, create) : create();
    return absl::OkStatus();
  }};
}

absl::StatusOr<Tensor> ReadAs(DType dtype, const Tensor& handle) {
  ASSIGN_OR_RETURN(const Variable* variable, ObjectOf<Variable>(handle));
  RETURN_IF_ERROR(variable->CheckDType(dtype));
  return variable->Read();
}

absl::StatusOr<Kernel> ReadKernel(const KernelSetup& op) {
  if (op.num_inputs() != op.num_outputs()) return InvalidArgument("each handle needs one dtype");
  std::vector<DType> dtypes(op.num_outputs());
  for (int i = 0; i < op.num_outputs(); ++i) dtypes[i] = op.output_dtype(i);
  return Kernel{[dtypes](const KernelArgs& args) -> absl::Status {
    for (int i = 0; i < std::ssize(dtypes); ++i) {
      ASSIGN_OR_RETURN(args.output(i), ReadAs(dtypes[i], args.input(i)));
    }
    return absl::OkStatus();
  }};
}

absl::StatusOr<Kernel> IsInitializedKernel(const KernelSetup& /*op*/) {
  return Kernel{[](const KernelArgs& args) {
    const absl::StatusOr<Variable*> variable = ObjectOf<Variable>(args.input(0));
    *args.output().mutable_data<bool>() = variable.ok() && (*variable)->is_initialized();
    return absl::OkStatus();
  }};
}

// Runs the op `name` on the variable's value, the node's other inputs and perhaps an axis.
absl::StatusOr<Kernel> OnValue(const OpRegistry& ops, const char* name, AttrMap attrs,
                               const KernelSetup& op, std::optional<Tensor> axis = std::nullopt) {
  const bool is_typed = op.attrs().Find("dtype") != nullptr;
  std::vector<DType> dtypes = {is_typed ? op.attrs().Type("dtype") : DType::kFloat32};
  for (int i = 1; i < op.num_inputs(); ++i) dtypes.push_back(op.input_dtype(i));
  if (axis) dtypes.push_back(axis->dtype());
  ASSIGN_OR_RETURN(NodeSpec spec, MakeNodeSpec(*ops.Find(name), name, std::move(attrs), dtypes));
  const auto node = std::make_shared<const Node>(0, std::move(spec));
  return Kernel{[=, dtype = dtypes[0]](const KernelArgs& args) -> absl::Status {
    ASSIGN_OR_RETURN(const Variable* variable, ObjectOf<Variable>(args.input(0)));
    if (is_typed) RETURN_IF_ERROR(variable->CheckDType(dtype));
    ASSIGN_OR_RETURN(const Tensor value, variable->Read());
    absl::InlinedVector<const Tensor*, 3> inputs(args.inputs().begin(), args.inputs().end());
    inputs[0] = &value;
    if (axis) inputs.push_back(&*axis);
    NoCallees callees;
    return EvaluateNode(*node, inputs, args.outputs(), callees, args.context());
  }};
}

absl::Status GatherShape(OpContext& op) {
  const int64_t batch_dims = op.attrs().Int("batch_dims");
  if (batch_dims >= 0) return absl::OkStatus();
  return InvalidArgument("batch_dims must not be negative, but is ", batch_dims);
}

}  // namespace

void RegisterVariableReadOps(OpTable& ops) {
  const OpRegistry& registry = ops.registry();
  ops.Add({.signature = R"(VarHandleOp() -> (resource: resource) {container: string = "",
               shared_name: string = "", debug_name: string = "", dtype: type, shape: shape,
               allowed_devices: list(string) = []})",
           .traits = kStateful | kDeclaresVariable,
           .shape = ScalarShape,
           .kernel = HandleKernel});
  for (const char* signature :
       {"ReadVariableOp(resource: resource) -> (value: dtype)",
        "_ReadVariablesOp(resources: N * resource) -> (values: list(dtypes))"}) {
    ops.Add({signature, kStateful | kLoadsTensor, UnknownShapes, ReadKernel});
  }
  ops.Add({.signature = "VarIsInitializedOp(resource: resource) -> (is_initialized: bool)",
           .traits = kStateful | kAcceptsUnranked,
           .shape = ScalarShape,
           .kernel = IsInitializedKernel});
  ops.Add(
      {.signature = "VariableShape(input: resource) -> (output: out_type) {out_type: type = int32}",
       .traits = kStateful,
       .shape = UnknownShapes,
       .kernel = [&registry](const KernelSetup& op) {
         return OnValue(registry, "Shape", {{"out_type", op.output_dtype()}}, op);
       }});
  ops.Add({.signature = R"(ResourceGather(resource: resource, indices: Tindices) -> (output: dtype)
               {batch_dims: int = 0, validate_indices: bool = true})",
           .traits = kStateful,
           .shape = GatherShape,
           .kernel = [&registry](const KernelSetup& op) {
             const int64_t batch_dims = op.attrs().Int("batch_dims");
             return OnValue(registry, "GatherV2", {{"batch_dims", batch_dims}}, op,
                            Tensor::Scalar(batch_dims));
           }});
  ops.Add(
      {.signature = "ResourceGatherNd(resource: resource, indices: Tindices) -> (output: dtype)",
       .traits = kStateful,
       .shape = UnknownShapes,
       .kernel = [&registry](const KernelSetup& op) {
         return OnValue(registry, "GatherNd", {}, op);
       }});
  // A hint to TensorFlow's way of sharing buffers. Reads never copy here.
  ops.Add({.signature = "DisableCopyOnRead(resource: resource) -> ()",
           .traits = kStateful,
           .kernel = [](const KernelSetup&) {
             return Kernel{[](const KernelArgs&) { return absl::OkStatus(); }};
           }});
}

}  // namespace planish
