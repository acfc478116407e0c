#include "formats/tensorflow/saved_model/saver.h"

#include <vector>

#include "core/status.h"
#include "formats/tensorflow/saved_model/node_writer.h"

namespace planish {

absl::Status AddSaver(const Graph& main, const std::map<std::string, Tensor>& variables,
                      proto::MetaGraphDef& graph) {
  std::vector<const Node*> nodes;
  std::vector<std::string> keys;
  Attr::List dtypes;
  for (const Node& node : main) {
    if (!node.Has(kDeclaresVariable) || !variables.contains(node.name())) continue;
    nodes.push_back(&node);
    keys.push_back(node.name());
    dtypes.emplace_back(node.attrs().Type("dtype"));
  }
  if (nodes.size() != variables.size()) return Internal("a variable to be saved has no node");

  NodeWriter writer(*graph.mutable_graph_def(), "save");
  ASSIGN_OR_RETURN(const std::string prefix,
                   writer.Constant("Const", Tensor::Scalar<std::string>("model")));
  ASSIGN_OR_RETURN(const std::string names,
                   writer.Constant("tensor_names", Tensor::Vector<std::string>(keys)));
  ASSIGN_OR_RETURN(const std::string slices,
                   writer.Constant("shape_and_slices", Tensor::Vector<std::string>(
                                                           std::vector<std::string>(keys.size()))));
  std::vector<std::string> saved = {prefix, names, slices};
  ASSIGN_OR_RETURN(const std::string stored,
                   writer.Add("RestoreV2", "RestoreV2", saved, {{"dtypes", dtypes}}));

  // tf.saved_model.load, and anyone who makes another saver, finds variables in this collection.
  proto::MetaGraphDef::CollectionEntry& collection = *graph.add_collection_def();
  collection.set_key("variables");
  std::vector<std::string> assignments;
  for (size_t i = 0; i < nodes.size(); ++i) {
    const bool is_handle = nodes[i]->Is("VarHandleOp");
    AttrMap attrs = {{is_handle ? "dtype" : "T", dtypes[i]}};
    ASSIGN_OR_RETURN(saved.emplace_back(), writer.Add(is_handle ? "ReadVariableOp" : "Identity",
                                                      "read", {keys[i]}, attrs));
    if (!is_handle) attrs.Set("validate_shape", false);
    ASSIGN_OR_RETURN(const std::string assignment,
                     writer.Add(is_handle ? "AssignVariableOp" : "Assign", "Assign",
                                {keys[i], absl::StrCat(stored, ":", i)}, attrs));
    assignments.push_back("^" + assignment);

    proto::VariableDef variable;
    variable.set_variable_name(keys[i] + ":0");
    variable.set_initializer_name(assignment);
    variable.set_snapshot_name(saved.back() + ":0");
    variable.set_is_resource(is_handle);
    collection.mutable_value()->mutable_bytes_list()->add_value(variable.SerializeAsString());
  }
  ASSIGN_OR_RETURN(const std::string restore, writer.Add("NoOp", "restore_all", assignments));
  ASSIGN_OR_RETURN(const std::string save,
                   writer.Add("SaveV2", "SaveV2", saved, {{"dtypes", dtypes}}));
  ASSIGN_OR_RETURN(
      const std::string saved_prefix,
      writer.Add("Identity", "control_dependency", {prefix, "^" + save}, {{"T", DType::kString}}));

  proto::SaverDef& saver = *graph.mutable_saver_def();
  saver.set_filename_tensor_name(prefix + ":0");
  saver.set_save_tensor_name(saved_prefix + ":0");
  saver.set_restore_op_name(restore);
  saver.set_version(proto::SaverDef::V2);
  return absl::OkStatus();
}

}  // namespace planish
