// The state that a session keeps between runs: variables, hash tables, random generators.
#pragma once

#include <map>
#include <mutex>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "core/object.h"
#include "graph/attr.h"
#include "graph/origin.h"

namespace planish {

// Thread-safe.
class ResourceTable {
 public:
  // Null if there is none.
  ObjectRef Find(absl::string_view key) const;
  ObjectRef FindOrCreate(absl::string_view key, absl::FunctionRef<ObjectRef()> create);
  std::map<std::string, ObjectRef> List() const;

 private:
  mutable std::mutex mutex_;
  absl::flat_hash_map<std::string, ObjectRef> objects_;
};

// Names the resource of a node, the same in every plan: by the attributes `container` and
// `shared_name`, or without a shared name by the node's name in the user's model.
std::string ResourceKey(absl::string_view kind, const AttrMap& attrs, const Origin& origin);

}  // namespace planish
