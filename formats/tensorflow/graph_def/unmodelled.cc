#include "formats/tensorflow/graph_def/unmodelled.h"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "google/protobuf/unknown_field_set.h"

namespace planish {
namespace {

namespace pb = google::protobuf;

std::string FieldsExcept(const pb::Message& message, std::initializer_list<int> dropped) {
  const pb::UnknownFieldSet& all = message.GetReflection()->GetUnknownFields(message);
  pb::UnknownFieldSet kept;
  for (int i = 0; i < all.field_count(); ++i) {
    if (std::ranges::count(dropped, all.field(i).number()) == 0) kept.AddField(all.field(i));
  }
  std::string bytes;
  if (!kept.empty()) kept.SerializeToString(&bytes);
  return bytes;
}

void Keep(std::string fields, AttrMap& attrs) {
  if (!fields.empty()) attrs.Set(kUnmodelledAttr, std::move(fields));
}

}  // namespace

std::string UnmodelledFields(const proto::GraphDef& message) {
  constexpr int kDebugInfo = 5;
  return FieldsExcept(message, {kDebugInfo});
}

void KeepUnmodelledFields(const proto::NodeDef& message, bool is_opaque, AttrMap& attrs) {
  constexpr int kDevice = 4;
  constexpr int kDebugInfo = 6;
  constexpr int kFullType = 7;
  Keep(is_opaque ? FieldsExcept(message, {kDevice})
                 : FieldsExcept(message, {kDevice, kDebugInfo, kFullType}),
       attrs);
}

void KeepUnmodelledFields(const proto::FunctionDef& message, AttrMap& attrs) {
  constexpr int kArgumentAttrs = 7;
  constexpr int kResourceArgumentIds = 8;
  Keep(FieldsExcept(message, {kArgumentAttrs, kResourceArgumentIds}), attrs);
}

void AddUnmodelledFields(const std::string& fields, pb::Message& message) {
  pb::UnknownFieldSet parsed;
  if (fields.empty() || !parsed.ParseFromString(fields)) return;
  message.GetReflection()->MutableUnknownFields(&message)->MergeFrom(parsed);
}

void AddUnmodelledFields(const AttrMap& attrs, pb::Message& message) {
  const Attr* fields = attrs.Find(kUnmodelledAttr);
  if (fields == nullptr || fields->kind() != AttrKind::kString) return;
  AddUnmodelledFields(fields->as<std::string>(), message);
}

}  // namespace planish
