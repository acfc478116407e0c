// A file's functions, and the concrete instances of them that its graphs ask for.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "absl/status/statusor.h"
#include "formats/proto/graph.pb.h"
#include "formats/tensorflow/graph_def/tensor_proto.h"
#include "graph/names.h"
#include "graph/signature.h"

namespace planish {

// A function with a value for each of its attributes.
struct FunctionInstance {
  std::string name;
  proto::FunctionDef* definition;
  AttrMap binding;
  std::vector<Port> parameters;
  std::vector<Port> results;
};

class FunctionLibrary {
 public:
  // The message must outlive the library.
  absl::Status Load(proto::FunctionDefLibrary& message, TensorDecoder& tensors);
  // Instantiates each loaded function that has no attributes, whether or not anything calls it.
  absl::Status InstantiateAll(const proto::FunctionDefLibrary& message);

  bool Contains(absl::string_view name) const { return templates_.contains(name); }
  // The function must exist. Attributes that it does not declare are ignored.
  absl::StatusOr<const FunctionInstance*> Instantiate(const std::string& name,
                                                      const AttrMap& attrs);
  // Each instance once, in the order in which they were asked for; then null.
  const FunctionInstance* NextInstance();

  // A name that no other function has.
  std::string ClaimName(absl::string_view wanted) { return names_.Claim(wanted); }

 private:
  struct Template {
    proto::FunctionDef* definition;
    Signature signature;
    AttrMap defaults;
  };

  absl::Status Add(proto::FunctionDef& definition, TensorDecoder& tensors);
  absl::StatusOr<FunctionInstance> MakeInstance(const Template& function, AttrMap binding);

  absl::node_hash_map<std::string, Template> templates_;
  std::deque<FunctionInstance> instances_;
  absl::flat_hash_map<std::pair<std::string, AttrMap>, const FunctionInstance*> by_binding_;
  size_t next_instance_ = 0;
  NameUniquer names_;
  int64_t instantiated_nodes_ = 0;
};

}  // namespace planish
