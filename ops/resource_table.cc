#include "ops/resource_table.h"

#include "absl/strings/str_cat.h"

namespace planish {
namespace {

std::string TextOf(const AttrMap& attrs, absl::string_view name) {
  const Attr* attr = attrs.Find(name);
  const std::string* text = attr != nullptr ? attr->try_as<std::string>() : nullptr;
  return text != nullptr ? *text : "";
}

}  // namespace

ObjectRef ResourceTable::Find(absl::string_view key) const {
  const std::lock_guard lock(mutex_);
  const auto entry = objects_.find(key);
  return entry != objects_.end() ? entry->second : nullptr;
}

ObjectRef ResourceTable::FindOrCreate(absl::string_view key,
                                      absl::FunctionRef<ObjectRef()> create) {
  const std::lock_guard lock(mutex_);
  ObjectRef& object = objects_[key];
  if (object == nullptr) object = create();
  return object;
}

std::map<std::string, ObjectRef> ResourceTable::List() const {
  const std::lock_guard lock(mutex_);
  return {objects_.begin(), objects_.end()};
}

std::string ResourceKey(absl::string_view kind, const AttrMap& attrs, const Origin& origin) {
  const std::string shared_name = TextOf(attrs, "shared_name");
  return absl::StrCat(kind, ":", TextOf(attrs, "container"), ":",
                      shared_name.empty() ? origin.node_name() : shared_name);
}

}  // namespace planish
