#include "formats/tensorflow/graph_def/node_decoder.h"

#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "core/status.h"
#include "formats/tensorflow/graph_def/conventions.h"
#include "formats/tensorflow/graph_def/unmodelled.h"

namespace planish {
namespace {

Attr DTypeList(const std::vector<Port>& ports) {
  Attr::List dtypes;
  for (const Port& port : ports) dtypes.emplace_back(port.dtype);
  return dtypes;
}

absl::StatusOr<DecodedNode> DecodeDirectCall(const std::string& function, const AttrMap& attrs,
                                             ImportContext& context) {
  ASSIGN_OR_RETURN(const FunctionInstance* callee, context.functions.Instantiate(function, attrs));
  const bool is_stateful = callee->definition->signature().is_stateful();
  DecodedNode call{
      .op_name = function,
      .op = context.ops.Find(is_stateful ? "StatefulPartitionedCall" : "PartitionedCall"),
      .attrs = {{"f", FunctionRef{callee->name}},
                {"Tin", DTypeList(callee->parameters)},
                {"Tout", DTypeList(callee->results)},
                {kDirectCallAttr, true}},
      .direct_callee = callee};
  if (call.op == nullptr) return Internal("the call ops are not registered");
  // The other attributes were the function's own, and are now part of its instance.
  for (const auto& [name, value] : attrs) {
    if (absl::StartsWith(name, "_") && name != kDirectCallAttr) call.attrs.Set(name, value);
  }
  return call;
}

// An op that we know calls the functions that it names. Other ops may mean something else by them.
absl::Status CheckFunctionsExist(const proto::NodeDef& definition, const OpDef& op,
                                 const FunctionLibrary& functions) {
  const auto check = [&](const proto::NameAttrList& function) {
    if (functions.Contains(function.name())) return absl::OkStatus();
    return NotFound("function '", function.name(), "' is missing from the library");
  };
  for (const proto::AttrEntry& entry : definition.attr()) {
    if (op.signature.FindAttr(entry.key()) == nullptr) continue;
    if (entry.value().has_func()) RETURN_IF_ERROR(check(entry.value().func()));
    for (const auto& function : entry.value().list().func()) RETURN_IF_ERROR(check(function));
  }
  return absl::OkStatus();
}

// The dtype of a constant whose elements a Tensor can't hold, such as a variant; else kUnknown.
DType ForeignConstantType(const AttrMap& attrs) {
  const Attr* value = attrs.Find("value");
  const Attr* dtype = attrs.Find("dtype");
  if (value == nullptr || value->kind() != AttrKind::kOpaque || dtype == nullptr ||
      dtype->kind() != AttrKind::kType || IsPlainData(dtype->as<DType>()) ||
      dtype->as<DType>() == DType::kString) {
    return DType::kUnknown;
  }
  return dtype->as<DType>();
}

}  // namespace

absl::StatusOr<DecodedNode> DecodeNode(proto::NodeDef& definition, const AttrDecoder& attr_decoder,
                                       ImportContext& context) {
  if (definition.op().empty()) return InvalidArgument("it has no op");
  ASSIGN_OR_RETURN(AttrMap attrs, attr_decoder.Decode(*definition.mutable_attr()));
  const bool is_direct_call = context.functions.Contains(definition.op());
  const OpDef* op = context.ops.Find(definition.op());
  KeepUnmodelledFields(definition, /*is_opaque=*/op == nullptr && !is_direct_call, attrs);
  if (is_direct_call) return DecodeDirectCall(definition.op(), attrs, context);
  DecodedNode node{definition.op(), op, std::move(attrs)};
  if (node.op == nullptr) return node;
  RETURN_IF_ERROR(CheckFunctionsExist(definition, *node.op, context.functions));

  if (node.op->Has(kConstant)) {
    node.opaque_dtype = ForeignConstantType(node.attrs);
    if (node.opaque_dtype != DType::kUnknown) node.op = nullptr;
  } else if (definition.op() == "Placeholder" &&
             context.producer_version < kFirstVersionWithScalarPlaceholders) {
    const Attr* shape = node.attrs.Find("shape");
    if (shape != nullptr && *shape == Attr(Shape())) node.attrs.Set("shape", Shape::Unranked());
  }
  return node;
}

}  // namespace planish
