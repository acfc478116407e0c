#include "formats/tensorflow/saved_model/object_graph.h"

#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/status.h"

namespace planish {
namespace {

constexpr char kObjectGraphKey[] = "_CHECKPOINTABLE_OBJECT_GRAPH";

// The checkpoint key of each variable among the model's objects. An object of the model is the
// object of the checkpoint that the same names lead to.
absl::flat_hash_map<int, std::string> MatchObjects(const proto::SavedObjectGraph& model,
                                                   const proto::TrackableObjectGraph& stored) {
  absl::flat_hash_map<int, std::string> keys;
  std::vector<bool> is_matched(model.nodes_size());
  std::vector<std::pair<int, int>> pairs = {{0, 0}};
  for (size_t next = 0; next < pairs.size(); ++next) {
    const auto [model_id, stored_id] = pairs[next];
    if (model_id < 0 || model_id >= model.nodes_size() || is_matched[model_id] || stored_id < 0 ||
        stored_id >= stored.nodes_size()) {
      continue;
    }
    is_matched[model_id] = true;
    for (const auto& attribute : stored.nodes(stored_id).attributes()) {
      if (attribute.name() == "VARIABLE_VALUE") keys[model_id] = attribute.checkpoint_key();
    }
    absl::flat_hash_map<absl::string_view, int> stored_children;
    for (const proto::ObjectReference& child : stored.nodes(stored_id).children()) {
      stored_children[child.local_name()] = child.node_id();
    }
    for (const proto::ObjectReference& child : model.nodes(model_id).children()) {
      const auto twin = stored_children.find(child.local_name());
      if (twin != stored_children.end()) pairs.emplace_back(child.node_id(), twin->second);
    }
  }
  return keys;
}

}  // namespace

absl::StatusOr<std::vector<StoredVariable>> FindCapturedVariables(
    const Graph& main, const proto::SavedObjectGraph& objects, const Checkpoint& checkpoint) {
  std::vector<StoredVariable> variables;
  if (!checkpoint.Contains(kObjectGraphKey)) return variables;
  ASSIGN_OR_RETURN(const Tensor bytes, checkpoint.Read(kObjectGraphKey));
  proto::TrackableObjectGraph stored;
  if (bytes.type() != TensorType{DType::kString, {}} ||
      !stored.ParseFromString(*bytes.data<std::string>())) {
    return DataLoss("checkpoint ", checkpoint.prefix(), " has a malformed object graph");
  }
  const absl::flat_hash_map<int, std::string> keys = MatchObjects(objects, stored);

  absl::flat_hash_map<absl::string_view, absl::Span<const int>> captures;
  for (const auto& function : objects.concrete_functions()) {
    captures[function.key()] = function.value().bound_inputs();
  }
  NodeMap<bool> is_listed(main);
  for (const Node& call : main) {
    if (!call.Has(kCall)) continue;
    const absl::Span<const int> ids = captures[call.attrs().Get<FunctionRef>("f").name];
    if (ids.size() > call.inputs().size()) continue;
    for (size_t i = 0; i < ids.size(); ++i) {
      Node* handle = call.inputs().last(ids.size())[i]->node();
      const auto key = keys.find(ids[i]);
      if (key == keys.end() || !handle->Is("VarHandleOp")) continue;
      if (!std::exchange(is_listed[handle], true)) variables.push_back({handle, key->second});
    }
  }
  return variables;
}

}  // namespace planish
