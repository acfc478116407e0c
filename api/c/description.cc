#include "api/c/description.h"

#include <algorithm>
#include <utility>

#include "api/c/tensor.h"
#include "graph/builder.h"
#include "graph/names.h"
#include "ops/builtin_ops.h"

namespace planish::c {
namespace {

// `make` gives an Attr or its like, or fails.
template <typename Make>
TF_Status Set(TF_OperationDescription& description, const char* name, Make make) {
  TF_Status outcome;
  Report(&outcome, [&] {
    const absl::StatusOr<Attr> value = make();
    if (value.ok()) description.attrs.Set(name, *value);
    return WithContext(value.status(), "attribute '", name, "'");
  });
  if (description.error.code == TF_OK) description.error = outcome;
  return outcome;
}

template <typename MakeItem>
TF_Status SetList(TF_OperationDescription& description, const char* name, int count,
                  MakeItem make_item) {
  return Set(description, name, [&]() -> absl::StatusOr<Attr> {
    Attr::List items;
    for (int i = 0; i < count; ++i) {
      ASSIGN_OR_RETURN(Attr item, absl::StatusOr<Attr>(make_item(i)));
      items.push_back(std::move(item));
    }
    return Attr(std::move(items));
  });
}

Attr TextOf(const void* bytes, size_t length) {
  return std::string(static_cast<const char*>(bytes), length);
}

absl::StatusOr<Tensor> CopyOf(const TF_Tensor* tensor) {
  ASSIGN_OR_RETURN(const Tensor borrowed, FromC(tensor));
  return borrowed.Retained();
}

absl::Status CheckName(const std::string& name) {
  if (!name.empty() && name[0] != '^' && TensorName::Parse(name).node == name)
    return absl::OkStatus();
  return InvalidArgument("a name can't be empty, start with '^' or end as a port does");
}

absl::StatusOr<TF_Operation*> Finish(const TF_OperationDescription& description) {
  RETURN_IF_ERROR(CheckName(description.name));
  // TensorFlow's code for this differs from the eager one.
  if (const auto op = FindOp(description.op); !op.ok())
    return InvalidArgument(op.status().message());
  std::vector<DType> dtypes;
  for (const TF_Output input : description.inputs) {
    ASSIGN_OR_RETURN(const Value* value, description.graph->OwnValue(input));
    dtypes.push_back(value->dtype());
  }
  ASSIGN_OR_RETURN(NodeSpec spec, SpecOf(description, dtypes));
  return description.graph->Add(std::move(spec), description.inputs, description.control_inputs);
}

}  // namespace

absl::StatusOr<const OpDef*> FindOp(const std::string& name) {
  if (const OpDef* op = BuiltinOps().Find(name)) return op;
  return NotFound("op ", name, " is not supported");
}

absl::StatusOr<NodeSpec> SpecOf(const TF_OperationDescription& description,
                                absl::Span<const DType> input_dtypes) {
  const auto& [code, message] = description.error;
  RETURN_IF_ERROR(absl::Status(static_cast<absl::StatusCode>(code), message));
  ASSIGN_OR_RETURN(const OpDef* op, FindOp(description.op));
  AttrMap attrs = description.attrs;
  // Only the calls can tell where one list ends and the next begins.
  const std::vector<ArgSpec>& arguments = op->signature.inputs;
  if (description.argument_lengths.size() == arguments.size()) {
    absl::Span<const DType> rest = input_dtypes;
    for (size_t i = 0; i < arguments.size(); ++i) {
      const int length = description.argument_lengths[i];
      const auto derive = [&](const std::string& name, const Attr& value) {
        if (!name.empty() && attrs.Find(name) == nullptr) attrs.Set(name, value);
      };
      derive(arguments[i].count_attr, length);
      derive(arguments[i].type_list_attr, Attr::ListOf(rest.first(length)));
      rest.remove_prefix(length);
    }
  }
  return MakeNodeSpec(*op, description.name, std::move(attrs), input_dtypes);
}

}  // namespace planish::c

using planish::Attr;
using planish::c::Set;
using planish::c::SetList;

TF_OperationDescription* TF_NewOperation(TF_Graph* graph, const char* op, const char* name) {
  return new TF_OperationDescription{graph->shared, op, name};
}

TF_Operation* TF_FinishOperation(TF_OperationDescription* description, TF_Status* status) {
  const std::unique_ptr<TF_OperationDescription> owned(description);
  return planish::c::Reported(status, [&] {
    return planish::WithContext(planish::c::Finish(*owned), "node '", owned->name, "' (", owned->op,
                                ")");
  });
}

void TF_SetDevice(TF_OperationDescription* /*description*/, const char* /*device*/) {}
void TF_ColocateWith(TF_OperationDescription* /*description*/, TF_Operation* /*operation*/) {}

void TF_AddInput(TF_OperationDescription* description, TF_Output input) {
  TF_AddInputList(description, &input, 1);
}

void TF_AddInputList(TF_OperationDescription* description, const TF_Output* inputs, int count) {
  const int length = description->argument_lengths.emplace_back(std::max(count, 0));
  description->inputs.insert(description->inputs.end(), inputs, inputs + length);
}

void TF_AddControlInput(TF_OperationDescription* description, TF_Operation* source) {
  description->control_inputs.push_back(source);
}

void TF_SetAttrInt(TF_OperationDescription* description, const char* name, int64_t value) {
  Set(*description, name, [&] { return Attr(value); });
}

void TF_SetAttrIntList(TF_OperationDescription* description, const char* name,
                       const int64_t* values, int count) {
  SetList(*description, name, count, [&](int i) { return Attr(values[i]); });
}

void TF_SetAttrFloat(TF_OperationDescription* description, const char* name, float value) {
  Set(*description, name, [&] { return Attr(value); });
}

void TF_SetAttrFloatList(TF_OperationDescription* description, const char* name,
                         const float* values, int count) {
  SetList(*description, name, count, [&](int i) { return Attr(values[i]); });
}

void TF_SetAttrBool(TF_OperationDescription* description, const char* name, unsigned char value) {
  Set(*description, name, [&] { return Attr(static_cast<bool>(value)); });
}

void TF_SetAttrBoolList(TF_OperationDescription* description, const char* name,
                        const unsigned char* values, int count) {
  SetList(*description, name, count, [&](int i) { return Attr(static_cast<bool>(values[i])); });
}

void TF_SetAttrType(TF_OperationDescription* description, const char* name, TF_DataType value) {
  Set(*description, name, [&] { return Attr(static_cast<planish::DType>(value)); });
}

void TF_SetAttrTypeList(TF_OperationDescription* description, const char* name,
                        const TF_DataType* values, int count) {
  SetList(*description, name, count,
          [&](int i) { return Attr(static_cast<planish::DType>(values[i])); });
}

void TF_SetAttrString(TF_OperationDescription* description, const char* name, const void* value,
                      size_t length) {
  Set(*description, name, [&] { return planish::c::TextOf(value, length); });
}

void TF_SetAttrStringList(TF_OperationDescription* description, const char* name,
                          const void* const* values, const size_t* lengths, int count) {
  SetList(*description, name, count,
          [&](int i) { return planish::c::TextOf(values[i], lengths[i]); });
}

void TF_SetAttrShape(TF_OperationDescription* description, const char* name, const int64_t* dims,
                     int num_dims) {
  Set(*description, name, [&] { return planish::c::ShapeFromC(dims, num_dims); });
}

void TF_SetAttrShapeList(TF_OperationDescription* description, const char* name,
                         const int64_t* const* dims, const int* num_dims, int count) {
  SetList(*description, name, count,
          [&](int i) { return planish::c::ShapeFromC(dims[i], num_dims[i]); });
}

void TF_SetAttrTensor(TF_OperationDescription* description, const char* name, TF_Tensor* value,
                      TF_Status* status) {
  *status = Set(*description, name, [&] { return planish::c::CopyOf(value); });
}

void TF_SetAttrTensorList(TF_OperationDescription* description, const char* name,
                          TF_Tensor* const* values, int count, TF_Status* status) {
  *status =
      SetList(*description, name, count, [&](int i) { return planish::c::CopyOf(values[i]); });
}
