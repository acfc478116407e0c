// Finds in the main graph what a saved function captures: variables, constants, assets and tables.
#pragma once

#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "formats/proto/saved_model.pb.h"
#include "formats/tensorflow/saved_model/node_writer.h"

namespace planish {

class Captures {
 public:
  // `writer` adds to the same graph.
  Captures(const proto::MetaGraphDef& graph, NodeWriter& writer);

  // Null if the library has none of that name.
  const proto::FunctionDef* FindFunction(absl::string_view name) const;

  // The tensor that stands for an object of the object graph, or an empty name if none does.
  absl::StatusOr<std::string> TensorFor(int object_id);

 private:
  using Object = proto::SavedObjectGraph::Object;

  absl::StatusOr<std::string> DeclareVariable(const Object::Variable& variable, int object_id);
  absl::StatusOr<std::string> ReadAssetPath(int index);
  std::string FindResource(const Object& resource) const;
  // The shared name of the resource that the function makes.
  std::string SharedNameIn(absl::string_view function) const;

  const proto::MetaGraphDef& graph_;
  NodeWriter& writer_;
  absl::flat_hash_map<absl::string_view, const proto::FunctionDef*> functions_;
  // These three hold names of the main graph's tensors.
  absl::flat_hash_map<std::string, std::string> by_shared_name_;
  absl::flat_hash_map<std::string, std::string> variable_by_initial_value_;
  absl::flat_hash_map<int, std::string> by_object_;
};

// The function that a PartitionedCall of either kind calls. Empty for any other node.
const std::string& CalleeOf(const proto::NodeDef& node);

}  // namespace planish
