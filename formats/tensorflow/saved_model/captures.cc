#include "formats/tensorflow/saved_model/captures.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "core/status.h"
#include "formats/tensorflow/graph_def/export_names.h"
#include "formats/tensorflow/graph_def/tensor_proto.h"
#include "graph/names.h"

namespace planish {
namespace {

const proto::AttrValue& AttrOf(const proto::NodeDef& node, absl::string_view name) {
  const auto entry = std::ranges::find(node.attr(), name, &proto::AttrEntry::key);
  return entry != node.attr().end() ? entry->value() : proto::AttrValue::default_instance();
}

bool GivesOneResource(const proto::NodeDef& call) {
  const auto& types = AttrOf(call, "Tout").list().type();
  return types.size() == 1 && types[0] == proto::DT_RESOURCE;
}

}  // namespace

const std::string& CalleeOf(const proto::NodeDef& node) {
  return (node.op().ends_with("PartitionedCall") ? AttrOf(node, "f")
                                                 : proto::AttrValue::default_instance())
      .func()
      .name();
}

Captures::Captures(const proto::MetaGraphDef& graph, NodeWriter& writer)
    : graph_(graph), writer_(writer) {
  for (const proto::FunctionDef& function : graph.graph_def().library().function()) {
    functions_.emplace(function.signature().name(), &function);
  }
  for (const proto::NodeDef& node : graph.graph_def().node()) {
    if (node.op() == "AssignVariableOp" && node.input_size() >= 2) {
      variable_by_initial_value_.emplace(TensorName::Parse(node.input(1)).node, node.input(0));
    } else if (node.op() != "VarHandleOp") {
      std::string name =
          GivesOneResource(node) ? SharedNameIn(CalleeOf(node)) : AttrOf(node, "shared_name").s();
      if (!name.empty()) by_shared_name_.emplace(std::move(name), node.name());
    }
  }
}

const proto::FunctionDef* Captures::FindFunction(absl::string_view name) const {
  const auto entry = functions_.find(name);
  return entry != functions_.end() ? entry->second : nullptr;
}

absl::StatusOr<std::string> Captures::TensorFor(int object_id) {
  const auto& objects = graph_.object_graph_def().nodes();
  if (object_id < 0 || object_id >= objects.size())
    return InvalidArgument("it captures object ", object_id, ", which does not exist");
  const auto [entry, is_new] = by_object_.try_emplace(object_id);
  std::string& tensor = entry->second;
  if (!is_new) return tensor;
  const Object& object = objects[object_id];
  if (object.has_variable()) {
    ASSIGN_OR_RETURN(tensor, DeclareVariable(object.variable(), object_id));
  } else if (object.has_asset()) {
    ASSIGN_OR_RETURN(tensor, ReadAssetPath(object.asset().asset_file_def_index()));
  } else {
    tensor = object.has_resource() ? FindResource(object) : object.constant().operation();
  }
  return tensor;
}

// Names need not be unique, so nothing says which of the graph's own variables is this one. A new
// one gets its value through the object graph, and the graph's own is then never restored.
absl::StatusOr<std::string> Captures::DeclareVariable(const Object::Variable& variable,
                                                      int object_id) {
  ASSIGN_OR_RETURN(const Shape shape, DecodeShape(variable.shape()));
  return writer_.Add("VarHandleOp", LegalNodeName(absl::StrCat("variables/", variable.name())), {},
                     {{"dtype", static_cast<DType>(variable.dtype())},
                      {"shape", shape},
                      {"shared_name", absl::StrCat(variable.name(), "/object_", object_id)}});
}

// The init op assigns each asset's path to a variable.
absl::StatusOr<std::string> Captures::ReadAssetPath(int index) {
  if (index < 0 || index >= graph_.asset_file_def_size())
    return InvalidArgument("it captures asset ", index, ", which does not exist");
  const auto variable = variable_by_initial_value_.find(
      TensorName::Parse(graph_.asset_file_def(index).tensor_info().name()).node);
  if (variable == variable_by_initial_value_.end()) return "";
  return writer_.Add("ReadVariableOp", "asset", {variable->second}, {{"dtype", DType::kString}});
}

// The graph's own node is the one that the restore op and the init op fill.
std::string Captures::FindResource(const Object& resource) const {
  const auto& objects = graph_.object_graph_def().nodes();
  for (const proto::ObjectReference& child : resource.children()) {
    const int id = child.node_id();
    if (child.local_name() != "_create_resource" || id < 0 || id >= objects.size()) continue;
    for (const std::string& creator : objects[id].function().concrete_functions()) {
      const auto node = by_shared_name_.find(SharedNameIn(creator));
      if (node != by_shared_name_.end()) return node->second;
    }
  }
  return "";
}

// Each time that a model is loaded and saved again, a call is put around the node.
std::string Captures::SharedNameIn(absl::string_view function) const {
  absl::flat_hash_set<const proto::FunctionDef*> seen = {nullptr};
  for (const proto::FunctionDef* body; seen.insert(body = FindFunction(function)).second;) {
    for (const proto::NodeDef& node : body->node_def()) {
      const std::string& name = AttrOf(node, "shared_name").s();
      if (!name.empty()) return name;
      if (GivesOneResource(node)) function = CalleeOf(node);
    }
  }
  return "";
}

}  // namespace planish
