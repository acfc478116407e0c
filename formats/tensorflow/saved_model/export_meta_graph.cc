#include "formats/tensorflow/saved_model/export_meta_graph.h"

#include <algorithm>
#include <filesystem>
#include <utility>
#include <vector>

#include "core/status.h"
#include "formats/io/paths.h"
#include "formats/tensorflow/graph_def/export.h"
#include "formats/tensorflow/graph_def/tensor_proto.h"
#include "formats/tensorflow/graph_def/unmodelled.h"
#include "formats/tensorflow/saved_model/meta_graph.h"
#include "formats/tensorflow/saved_model/saver.h"
#include "graph/names.h"

namespace planish {
namespace {

namespace fs = std::filesystem;

// Without a port, TensorFlow takes a name for a node's.
std::string WithPort(const std::string& tensor) {
  const TensorName name = TensorName::Parse(tensor);
  return absl::StrCat(name.node, ":", name.port);
}

void Describe(const std::string& tensor, const TensorType& type, proto::TensorInfo& info) {
  info.set_name(WithPort(tensor));
  info.set_dtype(static_cast<proto::DataType>(type.dtype));
  EncodeShape(type.shape, *info.mutable_tensor_shape());
}

proto::SignatureDef ExportSignature(const EntryPoint& signature) {
  proto::SignatureDef definition;
  definition.set_method_name(signature.method_name);
  const auto add = [](const Endpoint& endpoint, proto::SignatureDef::Entry& entry) {
    entry.set_key(endpoint.key);
    Describe(endpoint.tensor, endpoint.type, *entry.mutable_value());
  };
  for (const Endpoint& output : signature.outputs) add(output, *definition.add_outputs());
  for (const Endpoint& input : signature.inputs) {
    add(input, *definition.add_inputs());
    if (!input.default_value.has_value()) continue;
    proto::SignatureDef::Default& entry = *definition.add_defaults();
    entry.set_key(input.key);
    EncodeTensor(input.default_value, *entry.mutable_value());
  }
  return definition;
}

// Points the source's entries, which say more than endpoints can, at the endpoints' tensors.
// Returns false if they describe other endpoints.
bool Retarget(google::protobuf::RepeatedPtrField<proto::SignatureDef::Entry>& entries,
              const std::vector<Endpoint>& endpoints) {
  size_t parts = 0;
  bool is_match = true;
  const auto retarget = [&](const std::string& key, std::string& tensor, const TensorType&) {
    ++parts;
    const auto endpoint = std::ranges::find(endpoints, key, &Endpoint::key);
    is_match &= endpoint != endpoints.end();
    if (is_match) tensor = WithPort(endpoint->tensor);
  };
  for (proto::SignatureDef::Entry& entry : entries) {
    // A composite's type is an unmodelled field, so a text file's was not read.
    const proto::TensorInfo::CompositeTensor& composite = entry.value().composite_tensor();
    const bool lacks_type = entry.value().has_composite_tensor() &&
                            composite.GetReflection()->GetUnknownFields(composite).empty();
    if (lacks_type || !ForEachPart(entry.key(), *entry.mutable_value(), retarget).ok())
      return false;
  }
  return is_match && parts == endpoints.size();
}

void ExportSignatures(const Model& model, proto::MetaGraphDef& graph) {
  std::map<std::string, proto::SignatureDef> originals;
  for (const auto& entry : graph.signature_def()) originals[entry.key()] = entry.value();
  graph.clear_signature_def();
  for (const auto& [key, signature] : model.signatures) {
    proto::SignatureDef& original = originals[key];
    const bool is_reusable = Retarget(*original.mutable_inputs(), signature.inputs) &&
                             Retarget(*original.mutable_outputs(), signature.outputs);
    proto::MetaGraphDef::SignatureEntry& entry = *graph.add_signature_def();
    entry.set_key(key);
    *entry.mutable_value() = is_reusable ? original : ExportSignature(signature);
    for (const std::string& node : signature.targets) AddTargetOutput(node, *entry.mutable_value());
  }
}

absl::Status AddInitOp(const Model& model, proto::MetaGraphDef& graph) {
  if (model.setup.empty()) return absl::OkStatus();
  const SetupRun& run = model.setup[0];
  if (model.setup.size() > 1 || !run.feeds.empty() || run.targets.size() != 1)
    return Internal("a SavedModel has one init op, which can't be fed");
  // Not as a signature: without an object graph, tf.saved_model.load would take it for an ordinary
  // one, and refuse it if it needs an asset.
  proto::MetaGraphDef::CollectionEntry& collection = *graph.add_collection_def();
  collection.set_key(kMainOpCollection);
  collection.mutable_value()->mutable_node_list()->add_value(run.targets[0]);
  return absl::OkStatus();
}

}  // namespace

absl::Status ExportMetaGraph(const Model& model, const std::map<std::string, Tensor>& variables,
                             const ModelSource& source, proto::MetaGraphDef& graph) {
  if (!graph.ParseFromString(source.unmodelled_meta_graph))
    return Internal("the source is malformed");
  RETURN_IF_ERROR(ExportModule(model.module, *graph.mutable_graph_def()));
  AddUnmodelledFields(source.unmodelled_graph_fields, *graph.mutable_graph_def());
  graph.mutable_meta_info_def()->clear_tags();
  for (const std::string& tag : model.tags) graph.mutable_meta_info_def()->add_tags(tag);
  if (model.tags.empty() && source.format != ModelFormat::kSavedModel)
    graph.mutable_meta_info_def()->add_tags("serve");
  ExportSignatures(model, graph);
  const fs::path assets = AssetFolder(model.files.graph);
  for (const Asset& asset : model.assets) {
    proto::AssetFileDef& definition = *graph.add_asset_file_def();
    definition.set_filename(fs::path(asset.path).lexically_relative(assets));
    Describe(asset.tensor, {DType::kString, {}}, *definition.mutable_tensor_info());
  }
  RETURN_IF_ERROR(AddInitOp(model, graph));
  return variables.empty() ? absl::OkStatus() : AddSaver(model.module.main, variables, graph);
}

}  // namespace planish
