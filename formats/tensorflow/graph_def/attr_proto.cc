#include "formats/tensorflow/graph_def/attr_proto.h"

#include <algorithm>
#include <vector>

#include "core/status.h"
#include "formats/tensorflow/graph_def/function_library.h"
#include "formats/tensorflow/graph_def/unmodelled.h"

namespace planish {
namespace {

bool IsDropped(absl::string_view name) {
  return name == "_class" || name == "_output_shapes" || name == "_input_shapes" ||
         name == kUnmodelledAttr;
}

int CountKinds(const proto::AttrValue::ListValue& list) {
  return !list.s().empty() + !list.i().empty() + !list.f().empty() + !list.b().empty() +
         !list.type().empty() + !list.shape().empty() + !list.tensor().empty() +
         !list.func().empty();
}

absl::Status EncodeItem(const Attr& item, proto::AttrValue::ListValue& list) {
  switch (item.kind()) {
    case AttrKind::kInt:
      list.add_i(item.as<int64_t>());
      break;
    case AttrKind::kFloat:
      list.add_f(item.as<float>());
      break;
    case AttrKind::kBool:
      list.add_b(item.as<bool>());
      break;
    case AttrKind::kString:
      list.add_s(item.as<std::string>());
      break;
    case AttrKind::kType:
      list.add_type(static_cast<proto::DataType>(item.as<DType>()));
      break;
    case AttrKind::kShape:
      EncodeShape(item.as<Shape>(), *list.add_shape());
      break;
    case AttrKind::kTensor:
      EncodeTensor(item.as<Tensor>(), *list.add_tensor());
      break;
    case AttrKind::kFunction:
      list.add_func()->set_name(item.as<FunctionRef>().name);
      break;
    case AttrKind::kOpaque:
    case AttrKind::kList:
      return InvalidArgument("a list in a GraphDef can't hold a ", AttrKindName(item.kind()));
  }
  return absl::OkStatus();
}

absl::Status EncodeAttr(const Attr& attr, proto::AttrValue& value) {
  switch (attr.kind()) {
    case AttrKind::kInt:
      value.set_i(attr.as<int64_t>());
      break;
    case AttrKind::kFloat:
      value.set_f(attr.as<float>());
      break;
    case AttrKind::kBool:
      value.set_b(attr.as<bool>());
      break;
    case AttrKind::kString:
      value.set_s(attr.as<std::string>());
      break;
    case AttrKind::kType:
      value.set_type(static_cast<proto::DataType>(attr.as<DType>()));
      break;
    case AttrKind::kShape:
      EncodeShape(attr.as<Shape>(), *value.mutable_shape());
      break;
    case AttrKind::kTensor:
      EncodeTensor(attr.as<Tensor>(), *value.mutable_tensor());
      break;
    case AttrKind::kFunction:
      value.mutable_func()->set_name(attr.as<FunctionRef>().name);
      break;
    case AttrKind::kOpaque:
      if (value.ParseFromString(attr.as<OpaqueAttr>().bytes)) break;
      return InvalidArgument("the opaque value is not an AttrValue");
    case AttrKind::kList:
      proto::AttrValue::ListValue& list = *value.mutable_list();
      for (const Attr& item : attr.as<Attr::List>()) RETURN_IF_ERROR(EncodeItem(item, list));
      break;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<AttrMap> AttrDecoder::Decode(AttrEntries& entries) const {
  // In order of name, so that each one is appended. Of equal names the last wins, as in a map.
  std::vector<proto::AttrEntry*> sorted(entries.pointer_begin(), entries.pointer_end());
  std::ranges::stable_sort(sorted, {}, &proto::AttrEntry::key);
  AttrMap attrs;
  for (proto::AttrEntry* entry : sorted) {
    if (IsDropped(entry->key())) continue;
    absl::StatusOr<Attr> attr = Decode(*entry->mutable_value());
    RETURN_IF_ERROR(WithContext(attr.status(), "attribute '", entry->key(), "'"));
    attrs.Set(entry->key(), *std::move(attr));
  }
  return attrs;
}

absl::StatusOr<Attr> AttrDecoder::Decode(proto::AttrValue& value) const {
  ASSIGN_OR_RETURN(std::optional<Attr> attr, TryDecode(value));
  return attr ? *std::move(attr) : Attr(OpaqueAttr{value.SerializeAsString()});
}

AttrDecoder::MaybeAttr AttrDecoder::TryDecode(proto::AttrValue& value) const {
  switch (value.value_case()) {
    case proto::AttrValue::kS:
      return Attr(value.s());
    case proto::AttrValue::kI:
      return Attr(value.i());
    case proto::AttrValue::kF:
      return Attr(value.f());
    case proto::AttrValue::kB:
      return Attr(value.b());
    case proto::AttrValue::kType:
      return Attr(static_cast<DType>(value.type()));
    case proto::AttrValue::kShape: {
      ASSIGN_OR_RETURN(Shape shape, DecodeShape(value.shape()));
      return Attr(std::move(shape));
    }
    case proto::AttrValue::kTensor: {
      if (!TensorDecoder::CanDecode(value.tensor())) return std::nullopt;
      ASSIGN_OR_RETURN(Tensor tensor, tensors_.Decode(*value.mutable_tensor()));
      return Attr(std::move(tensor));
    }
    case proto::AttrValue::kFunc:
      return TryDecode(*value.mutable_func());
    case proto::AttrValue::kList:
      return TryDecode(*value.mutable_list());
    case proto::AttrValue::kPlaceholder:
      if (const Attr* bound = binding_.Find(value.placeholder())) return *bound;
      return InvalidArgument("placeholder '", value.placeholder(), "' has no value");
    case proto::AttrValue::VALUE_NOT_SET:
      // Old writers left an empty list out altogether.
      if (value.ByteSizeLong() == 0) return Attr(Attr::List());
      break;
  }
  return std::nullopt;
}

AttrDecoder::MaybeAttr AttrDecoder::TryDecode(proto::AttrValue::ListValue& list) const {
  const int kinds = CountKinds(list);
  const bool is_of_unknown_kind = kinds == 0 && list.ByteSizeLong() > 0;
  if (kinds > 1 || is_of_unknown_kind ||
      !std::all_of(list.tensor().begin(), list.tensor().end(), TensorDecoder::CanDecode)) {
    return std::nullopt;
  }
  Attr::List items;
  for (const std::string& item : list.s()) items.emplace_back(item);
  for (const int64_t item : list.i()) items.emplace_back(item);
  for (const float item : list.f()) items.emplace_back(item);
  for (const bool item : list.b()) items.emplace_back(item);
  for (const int item : list.type()) items.emplace_back(static_cast<DType>(item));
  for (const proto::TensorShapeProto& item : list.shape()) {
    ASSIGN_OR_RETURN(Shape shape, DecodeShape(item));
    items.emplace_back(std::move(shape));
  }
  for (proto::TensorProto& item : *list.mutable_tensor()) {
    ASSIGN_OR_RETURN(Tensor tensor, tensors_.Decode(item));
    items.emplace_back(std::move(tensor));
  }
  for (proto::NameAttrList& item : *list.mutable_func()) {
    ASSIGN_OR_RETURN(std::optional<Attr> function, TryDecode(item));
    if (!function) return std::nullopt;
    items.push_back(*std::move(function));
  }
  return Attr(std::move(items));
}

AttrDecoder::MaybeAttr AttrDecoder::TryDecode(proto::NameAttrList& function) const {
  if (!functions_.Contains(function.name())) return std::nullopt;
  ASSIGN_OR_RETURN(const AttrMap attrs, Decode(*function.mutable_attr()));
  ASSIGN_OR_RETURN(const FunctionInstance* instance,
                   functions_.Instantiate(function.name(), attrs));
  return Attr(FunctionRef{instance->name});
}

absl::Status EncodeAttrs(const AttrMap& attrs, AttrEntries& entries) {
  for (const auto& [name, attr] : attrs) {
    if (name == kUnmodelledAttr) continue;
    proto::AttrEntry& entry = *entries.Add();
    entry.set_key(name);
    RETURN_IF_ERROR(
        WithContext(EncodeAttr(attr, *entry.mutable_value()), "attribute '", name, "'"));
  }
  return absl::OkStatus();
}

}  // namespace planish
