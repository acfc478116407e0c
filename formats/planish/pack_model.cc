#include <filesystem>
#include <memory>
#include <set>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/status.h"
#include "formats/io/message_io.h"
#include "formats/io/paths.h"
#include "formats/planish/packed_model.h"
#include "formats/proto/container.pb.h"
#include "formats/tensorflow/graph_def/export.h"
#include "formats/tensorflow/graph_def/tensor_proto.h"

namespace planish {
namespace {

namespace fs = std::filesystem;
using Packed = proto::PackedModel;
using Nodes = google::protobuf::RepeatedPtrField<proto::NodeDef>;

// A smaller tensor is cheaper to copy than to align.
constexpr size_t kMinBlobBytes = 256;

class ModelPacker {
 public:
  explicit ModelPacker(const Model& model) : model_(model) {}

  absl::StatusOr<Container> Run() && {
    // By binding them all, this stops compiling when a field is added.
    const auto& [module, tags, signatures, setup, assets, files, optimize_ms] = model_;
    proto::GraphDef& graph = *packed_.mutable_graph();
    RETURN_IF_ERROR(ExportModule(module, graph));
    MoveToBlobs(*graph.mutable_node());
    for (proto::FunctionDef& function : *graph.mutable_library()->mutable_function()) {
      MoveToBlobs(*function.mutable_node_def());
    }
    for (const std::string& tag : tags) packed_.add_tags(tag);
    for (const auto& [key, signature] : signatures) Pack(key, signature);
    for (const SetupRun& run : setup) Pack(run);
    for (const Asset& asset : assets) RETURN_IF_ERROR(Pack(asset));
    RETURN_IF_ERROR(StoreNamedFiles());
    if (optimize_ms) packed_.set_optimize_ms(*optimize_ms);
    ASSIGN_OR_RETURN(container_.model, SerializeAsBinary(packed_));
    return std::move(container_);
  }

 private:
  void MoveToBlobs(Nodes& nodes) {
    for (proto::NodeDef& node : nodes) {
      for (proto::AttrEntry& entry : *node.mutable_attr()) {
        if (entry.value().has_tensor()) MoveToBlob(*entry.mutable_value()->mutable_tensor());
      }
    }
  }

  void MoveToBlob(proto::TensorProto& tensor) {
    if (!TensorDecoder::MayLieInBlob(tensor) || tensor.tensor_content().size() < kMinBlobBytes)
      return;
    auto bytes = std::make_shared<std::string>(std::move(*tensor.mutable_tensor_content()));
    tensor.clear_tensor_content();
    const auto [entry, is_new] = blobs_.try_emplace(*bytes, container_.blobs.size());
    if (is_new) container_.blobs.push_back({*bytes, bytes});
    tensor.set_blob(entry->second);
  }

  void Pack(const std::string& key, const EntryPoint& signature) {
    Packed::Signature& packed = *packed_.add_signatures();
    packed.set_key(key);
    packed.set_method_name(signature.method_name);
    for (const Endpoint& input : signature.inputs) Pack(input, *packed.add_inputs());
    for (const Endpoint& output : signature.outputs) Pack(output, *packed.add_outputs());
    for (const std::string& target : signature.targets) packed.add_targets(target);
  }

  static void Pack(const Endpoint& endpoint, Packed::Endpoint& packed) {
    packed.set_key(endpoint.key);
    packed.set_tensor(endpoint.tensor);
    packed.set_dtype(static_cast<proto::DataType>(endpoint.type.dtype));
    EncodeShape(endpoint.type.shape, *packed.mutable_shape());
    if (endpoint.default_value.has_value())
      EncodeTensor(endpoint.default_value, *packed.mutable_default_value());
  }

  void Pack(const SetupRun& run) {
    Packed::SetupRun& packed = *packed_.add_setup();
    for (const auto& [tensor, value] : run.feeds) {
      Packed::Feed& feed = *packed.add_feeds();
      feed.set_tensor(tensor);
      EncodeTensor(value, *feed.mutable_value());
      MoveToBlob(*feed.mutable_value());
    }
    for (const std::string& target : run.targets) packed.add_targets(target);
  }

  absl::Status Pack(const Asset& asset) {
    const std::string name =
        fs::path(asset.path).lexically_relative(AssetFolder(model_.files.graph));
    Packed::Asset& packed = *packed_.add_assets();
    packed.set_tensor(asset.tensor);
    packed.set_name(name);
    return Pack(asset.path, name, /*is_asset=*/true);
  }

  // A frozen graph has no assets, but may name a vocabulary that lies beside it.
  absl::Status StoreNamedFiles() {
    for (const Graph* graph : model_.module.Graphs()) {
      for (const Node& node : *graph) {
        if (!node.Is("InitializeTableFromTextFile")) continue;
        const Tensor* path = node.Has(kOpaque) ? nullptr : node.input(1)->constant();
        if (path == nullptr || path->size() != 1) continue;
        const std::string& name = *path->data<std::string>();
        RETURN_IF_ERROR(Pack(name, name, /*is_asset=*/false));
      }
    }
    return absl::OkStatus();
  }

  // What the model could not read stays out, and fails the run that needs it.
  absl::Status Pack(const std::string& path, const std::string& name, bool is_asset) {
    if (!files_.emplace(name, is_asset).second) return absl::OkStatus();
    absl::StatusOr<std::string> contents = model_.files.Read(path);
    if (absl::IsNotFound(contents.status()) || absl::IsPermissionDenied(contents.status()))
      return absl::OkStatus();
    Packed::File& file = *packed_.add_files();
    file.set_name(name);
    file.set_is_asset(is_asset);
    ASSIGN_OR_RETURN(*file.mutable_contents(), std::move(contents));
    return absl::OkStatus();
  }

  const Model& model_;
  Packed packed_;
  Container container_;
  absl::flat_hash_map<absl::string_view, uint32_t> blobs_;
  std::set<std::pair<std::string, bool>> files_;
};

}  // namespace

absl::StatusOr<Container> PackModel(const Model& model) { return ModelPacker(model).Run(); }

}  // namespace planish
