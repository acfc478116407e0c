#include "formats/tensorflow/saved_model/meta_graph.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "core/status.h"
#include "formats/io/binary_file.h"
#include "formats/io/paths.h"
#include "formats/tensorflow/graph_def/tensor_proto.h"
#include "graph/names.h"

namespace planish {
namespace {

using Entries = google::protobuf::RepeatedPtrField<proto::SignatureDef::Entry>;

// The signature, and its one output, that name the node which initializes a TensorFlow 2 model.
constexpr char kInitOpKey[] = "__saved_model_init_op";
constexpr char kAssetsCollection[] = "saved_model_assets";

const proto::CollectionDef& Collection(const proto::MetaGraphDef& graph, absl::string_view key) {
  for (const auto& entry : graph.collection_def()) {
    if (entry.key() == key) return entry.value();
  }
  return proto::CollectionDef::default_instance();
}

absl::StatusOr<std::vector<Endpoint>> ImportEndpoints(Entries& entries) {
  std::vector<Endpoint> endpoints;
  const auto add = [&](std::string key, const std::string& tensor, TensorType type) {
    endpoints.push_back({std::move(key), tensor, std::move(type)});
  };
  for (auto& entry : entries) {
    RETURN_IF_ERROR(
        WithContext(ForEachPart(entry.key(), *entry.mutable_value(), add), "'", entry.key(), "'"));
  }
  std::ranges::sort(endpoints, {}, &Endpoint::key);
  const auto twin = std::ranges::adjacent_find(endpoints, {}, &Endpoint::key);
  if (twin != endpoints.end()) return InvalidArgument("two tensors are called '", twin->key, "'");
  return endpoints;
}

absl::StatusOr<EntryPoint> ImportSignature(proto::SignatureDef definition) {
  EntryPoint signature{.method_name = definition.method_name()};
  ASSIGN_OR_RETURN(signature.inputs, ImportEndpoints(*definition.mutable_inputs()));
  ASSIGN_OR_RETURN(signature.outputs, ImportEndpoints(*definition.mutable_outputs()));
  TensorDecoder decoder;
  for (auto& entry : *definition.mutable_defaults()) {
    const auto input = std::ranges::find(signature.inputs, entry.key(), &Endpoint::key);
    if (input == signature.inputs.end() || !TensorDecoder::CanDecode(entry.value())) continue;
    ASSIGN_OR_RETURN(input->default_value, decoder.Decode(*entry.mutable_value()));
  }
  return signature;
}

// The graph's types are the ones that count. Old writers declared none, or a scalar for any shape.
// An output that names a node without any is a target.
void AdoptGraphTypes(Model& model) {
  absl::flat_hash_map<absl::string_view, const Node*> nodes;
  for (const Node* node : model.module.main.Operations()) nodes.emplace(node->name(), node);
  const auto adopt = [&](Endpoint& endpoint) {
    const TensorName name = TensorName::Parse(endpoint.tensor);
    const auto node = nodes.find(name.node);
    if (node == nodes.end() || name.port >= node->second->num_outputs()) return;
    const TensorType& actual = node->second->output(name.port)->type();
    if (actual.dtype != DType::kUnknown) endpoint.type.dtype = actual.dtype;
    endpoint.type.shape = endpoint.type.shape.MergedWith(actual.shape).value_or(actual.shape);
  };
  for (auto& [key, signature] : model.signatures) {
    std::erase_if(signature.outputs, [&](const Endpoint& output) {
      const auto node = nodes.find(output.tensor);
      const bool is_target = node != nodes.end() && node->second->num_outputs() == 0;
      if (is_target) signature.targets.push_back(output.tensor);
      return is_target;
    });
    std::ranges::for_each(signature.inputs, adopt);
    std::ranges::for_each(signature.outputs, adopt);
  }
}

absl::Status AddAsset(const proto::AssetFileDef& asset, Model& model) {
  const std::string path = AssetFolder(model.files.graph) / asset.filename();
  RETURN_IF_ERROR(WithContext(model.files.CheckAllowed(path), "asset '", asset.filename(), "'"));
  // A Git LFS pointer would pass for a vocabulary of three lines.
  if (IsFile(path)) RETURN_IF_ERROR(BinaryFile::Open(path).status());
  model.assets.push_back({asset.tensor_info().name(), path});
  return absl::OkStatus();
}

absl::Status ImportAssets(const proto::MetaGraphDef& graph, Model& model) {
  for (const proto::AssetFileDef& asset : graph.asset_file_def()) {
    RETURN_IF_ERROR(AddAsset(asset, model));
  }
  if (!model.assets.empty()) return absl::OkStatus();
  for (const auto& any : Collection(graph, kAssetsCollection).any_list().value()) {
    proto::AssetFileDef asset;
    if (!asset.ParseFromString(any.value())) return InvalidArgument("an asset is malformed");
    RETURN_IF_ERROR(AddAsset(asset, model));
  }
  return absl::OkStatus();
}

// The one node that the model names; without one, what a tf.train.Scaffold would run.
absl::StatusOr<std::vector<std::string>> FindInitializers(const proto::MetaGraphDef& graph) {
  for (const auto& signature : graph.signature_def()) {
    if (signature.key() != kInitOpKey) continue;
    for (const auto& output : signature.value().outputs()) {
      if (output.key() == kInitOpKey) return std::vector{output.value().name()};
    }
  }
  for (const char* key : {kMainOpCollection, "legacy_init_op"}) {
    const auto& nodes = Collection(graph, key).node_list().value();
    if (nodes.size() > 1) return InvalidArgument("collection '", key, "' must hold one node");
    if (nodes.size() == 1) return std::vector{nodes[0]};
  }
  const auto& tables = Collection(graph, "table_initializer").node_list().value();
  std::vector<std::string> nodes(tables.begin(), tables.end());
  for (const std::string& bytes : Collection(graph, "local_variables").bytes_list().value()) {
    proto::VariableDef variable;
    if (!variable.ParseFromString(bytes) || variable.initializer_name().empty()) continue;
    nodes.push_back(variable.initializer_name());
  }
  return nodes;
}

// TensorFlow's loader looks up every node that such a collection names.
bool MentionsNodes(const proto::MetaGraphDef::CollectionEntry& entry) {
  static constexpr std::array kKeys = {"cond_context", "global_step",   "queue_runners",
                                       "savers",       "while_context", kAssetsCollection};
  return entry.value().has_node_list() || absl::EndsWith(entry.key(), "variables") ||
         std::ranges::count(kKeys, entry.key()) > 0;
}

}  // namespace

absl::Status ForEachPart(const std::string& key, proto::TensorInfo& info, PartVisitor visit) {
  TensorType type{static_cast<DType>(info.dtype())};
  if (info.has_tensor_shape()) {
    ASSIGN_OR_RETURN(type.shape, DecodeShape(info.tensor_shape()));
  }
  if (info.has_coo_sparse()) {
    proto::TensorInfo::CooSparse& parts = *info.mutable_coo_sparse();
    const int64_t rank = type.shape.has_rank() ? type.shape.rank() : kUnknownDim;
    visit(key + "_indices", *parts.mutable_indices_tensor_name(),
          {DType::kInt64, {kUnknownDim, rank}});
    visit(key + "_values", *parts.mutable_values_tensor_name(), {type.dtype, {kUnknownDim}});
    visit(key + "_dense_shape", *parts.mutable_dense_shape_tensor_name(), {DType::kInt64, {rank}});
  } else if (info.has_composite_tensor()) {
    int index = 0;
    for (proto::TensorInfo& part : *info.mutable_composite_tensor()->mutable_components()) {
      RETURN_IF_ERROR(ForEachPart(absl::StrCat(key, "_component_", index++), part, visit));
    }
  } else {
    visit(key, *info.mutable_name(), type);
  }
  return absl::OkStatus();
}

bool IsReservedSignature(const proto::MetaGraphDef::SignatureEntry& entry) {
  return entry.key() == kInitOpKey || entry.key() == "__saved_model_train_op";
}

void AddTargetOutput(const std::string& node, proto::SignatureDef& signature) {
  proto::SignatureDef::Entry& entry = *signature.add_outputs();
  entry.set_key(node);
  entry.mutable_value()->set_name(node);
  entry.mutable_value()->mutable_tensor_shape()->set_unknown_rank(true);
}

absl::Status ImportMetadata(const proto::MetaGraphDef& graph, Model& model) {
  model.tags.assign(graph.meta_info_def().tags().begin(), graph.meta_info_def().tags().end());
  for (const auto& entry : graph.signature_def()) {
    if (IsReservedSignature(entry)) continue;
    absl::StatusOr<EntryPoint> signature = ImportSignature(entry.value());
    RETURN_IF_ERROR(WithContext(signature.status(), "signature '", entry.key(), "'"));
    model.signatures[entry.key()] = *std::move(signature);
  }
  if (!model.signatures.empty()) AdoptGraphTypes(model);
  RETURN_IF_ERROR(ImportAssets(graph, model));
  ASSIGN_OR_RETURN(std::vector<std::string> initializers, FindInitializers(graph));
  for (std::string& name : initializers) name.resize(TensorName::Parse(name).node.size());
  if (!initializers.empty()) model.setup.push_back({.targets = std::move(initializers)});
  return absl::OkStatus();
}

std::string SerializeUnmodelled(proto::MetaGraphDef& graph) {
  graph.clear_graph_def();
  graph.clear_saver_def();
  graph.clear_asset_file_def();
  graph.clear_object_graph_def();
  // It defines the ops that the graph had, and passes bring in others.
  if (graph.has_meta_info_def()) graph.mutable_meta_info_def()->clear_stripped_op_list();
  auto& collections = *graph.mutable_collection_def();
  collections.erase(std::remove_if(collections.begin(), collections.end(), MentionsNodes),
                    collections.end());
  return graph.SerializeAsString();
}

}  // namespace planish
