// Runs single ops on their kernels, at once.

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "absl/hash/hash.h"
#include "api/c/description.h"
#include "api/c/devices.h"
#include "api/c/session_options.h"
#include "api/c/tensor_handle.h"
#include "core/float_mode.h"
#include "core/host/cpu.h"
#include "ops/evaluate.h"
#include "ops/table/model_files.h"
#include "planish/c_api_eager.h"
#include "runtime/exec/graph_runner.h"

struct TFE_ContextOptions {
  TF_SessionOptions session;
};

struct TFE_Context {
  explicit TFE_Context(int threads) : pool(threads) {}

  planish::ThreadPool pool;
  planish::ResourceTable resources;
};

struct TFE_Op {
  TFE_Context* context;
  const planish::OpDef* definition;
  TF_OperationDescription description;
  std::vector<planish::Tensor> inputs;
};

namespace planish::c {
namespace {

// As a `shared_name`, it asks for a new resource that lives as long as its handles.
constexpr char kAnonymousName[] = "cd2c89b7-88b7-44c8-ad83-06c2a9158347";

absl::StatusOr<std::vector<Tensor>> Execute(TFE_Op& op) {
  TF_OperationDescription& description = op.description;
  // The inputs' types overrule attributes, which wrappers fill with defaults.
  for (const ArgSpec& argument : op.definition->signature.inputs) {
    if (!argument.is_list()) description.attrs.Erase(argument.type_attr);
  }
  // State goes by a node's name, and two seeds must not share a generator.
  if (op.definition->Has(kStateful))
    description.name = absl::StrCat(description.op, absl::Hash<AttrMap>()(description.attrs));
  absl::InlinedVector<DType, 4> dtypes;
  for (const Tensor& input : op.inputs) dtypes.push_back(input.dtype());
  ASSIGN_OR_RETURN(NodeSpec spec, SpecOf(description, dtypes));
  const Node node(0, std::move(spec));

  const Attr* shared_name = node.attrs().Find("shared_name");
  const bool is_anonymous = shared_name != nullptr && *shared_name == Attr(kAnonymousName);
  ResourceTable unshared;
  NoCallees functions;
  const ScopedKernelFloatMode float_mode;
  std::vector<Tensor> outputs(node.num_outputs());
  RETURN_IF_ERROR(EvaluateNode(
      node, PointersTo(absl::MakeConstSpan(op.inputs)), PointersTo(absl::MakeSpan(outputs)),
      functions, {op.context->pool, is_anonymous ? &unshared : &op.context->resources}));
  if (!std::ranges::all_of(outputs, &Tensor::has_value)) return InvalidArgument("it needs a graph");
  return outputs;
}

}  // namespace
}  // namespace planish::c

using planish::c::Report;
using planish::c::Reported;

TFE_ContextOptions* TFE_NewContextOptions() { return new TFE_ContextOptions; }
void TFE_DeleteContextOptions(TFE_ContextOptions* options) { delete options; }
void TFE_ContextOptionsSetAsync(TFE_ContextOptions* /*options*/, unsigned char /*is_async*/) {}

void TFE_ContextOptionsSetConfig(TFE_ContextOptions* options, const void* config, size_t length,
                                 TF_Status* status) {
  TF_SetConfig(&options->session, config, length, status);
}

TFE_Context* TFE_NewContext(const TFE_ContextOptions* options, TF_Status* status) {
  return Reported(status, [&]() -> absl::StatusOr<TFE_Context*> {
    ASSIGN_OR_RETURN(const planish::Settings settings,
                     planish::c::SettingsOf(options != nullptr ? &options->session : nullptr));
    const int threads = settings.session.threads;
    auto context =
        std::make_unique<TFE_Context>(threads > 0 ? threads : planish::AvailableThreads());
    // Here the program names each file, and no model does.
    planish::AllowModelFiles({.allowed_folders = {"/"}}, context->resources);
    return context.release();
  });
}

void TFE_DeleteContext(TFE_Context* context) { delete context; }

TFE_Op* TFE_NewOp(TFE_Context* context, const char* name, TF_Status* status) {
  return Reported(status, [&]() -> absl::StatusOr<TFE_Op*> {
    if (context == nullptr) return planish::InvalidArgument("the context is null");
    ASSIGN_OR_RETURN(const planish::OpDef* definition, planish::c::FindOp(name));
    return new TFE_Op{context, definition, {.op = name, .name = name}};
  });
}

void TFE_DeleteOp(TFE_Op* op) { delete op; }

void TFE_OpSetDevice(TFE_Op* /*op*/, const char* device, TF_Status* status) {
  Report(status, [&] { return planish::c::CheckDevice(device); });
}

void TFE_OpAddInput(TFE_Op* op, TFE_TensorHandle* input, TF_Status* status) {
  TFE_OpAddInputList(op, &input, 1, status);
}

void TFE_OpAddInputList(TFE_Op* op, TFE_TensorHandle** inputs, int count, TF_Status* status) {
  Report(status, [&]() -> absl::Status {
    const absl::Span<TFE_TensorHandle*> handles(inputs, std::max(count, 0));
    if (std::ranges::count(handles, nullptr) > 0)
      return planish::InvalidArgument("an input is null");
    for (const TFE_TensorHandle* handle : handles) op->inputs.push_back(handle->tensor);
    op->description.argument_lengths.push_back(static_cast<int>(handles.size()));
    return absl::OkStatus();
  });
}

void TFE_Execute(TFE_Op* op, TFE_TensorHandle** results, int* count, TF_Status* status) {
  Report(status, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(std::vector<planish::Tensor> outputs,
                     planish::WithContext(planish::c::Execute(*op), op->description.op));
    if (std::ssize(outputs) > *count)
      return planish::InvalidArgument(op->description.op, " has ", outputs.size(),
                                      " outputs, but there is room for ", *count);
    *count = static_cast<int>(outputs.size());
    for (planish::Tensor& output : outputs) *results++ = new TFE_TensorHandle{std::move(output)};
    return absl::OkStatus();
  });
}

void TFE_OpSetAttrInt(TFE_Op* op, const char* name, int64_t value) {
  TF_SetAttrInt(&op->description, name, value);
}

void TFE_OpSetAttrIntList(TFE_Op* op, const char* name, const int64_t* values, int count) {
  TF_SetAttrIntList(&op->description, name, values, count);
}

void TFE_OpSetAttrFloat(TFE_Op* op, const char* name, float value) {
  TF_SetAttrFloat(&op->description, name, value);
}

void TFE_OpSetAttrFloatList(TFE_Op* op, const char* name, const float* values, int count) {
  TF_SetAttrFloatList(&op->description, name, values, count);
}

void TFE_OpSetAttrBool(TFE_Op* op, const char* name, unsigned char value) {
  TF_SetAttrBool(&op->description, name, value);
}

void TFE_OpSetAttrBoolList(TFE_Op* op, const char* name, const unsigned char* values, int count) {
  TF_SetAttrBoolList(&op->description, name, values, count);
}

void TFE_OpSetAttrType(TFE_Op* op, const char* name, TF_DataType value) {
  TF_SetAttrType(&op->description, name, value);
}

void TFE_OpSetAttrTypeList(TFE_Op* op, const char* name, const TF_DataType* values, int count) {
  TF_SetAttrTypeList(&op->description, name, values, count);
}

void TFE_OpSetAttrString(TFE_Op* op, const char* name, const void* value, size_t length) {
  TF_SetAttrString(&op->description, name, value, length);
}

void TFE_OpSetAttrStringList(TFE_Op* op, const char* name, const void* const* values,
                             const size_t* lengths, int count) {
  TF_SetAttrStringList(&op->description, name, values, lengths, count);
}

void TFE_OpSetAttrShape(TFE_Op* op, const char* name, const int64_t* dims, int num_dims,
                        TF_Status* status) {
  TF_SetAttrShape(&op->description, name, dims, num_dims);
  *status = op->description.error;
}

void TFE_OpSetAttrShapeList(TFE_Op* op, const char* name, const int64_t** dims, const int* num_dims,
                            int count, TF_Status* status) {
  TF_SetAttrShapeList(&op->description, name, dims, num_dims, count);
  *status = op->description.error;
}

void TFE_OpSetAttrTensor(TFE_Op* op, const char* name, TF_Tensor* value, TF_Status* status) {
  TF_SetAttrTensor(&op->description, name, value, status);
}
