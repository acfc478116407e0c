// The mirror of store_model.cc.

#include <memory>
#include <utility>

#include "core/status.h"
#include "formats/io/message_io.h"
#include "formats/io/paths.h"
#include "formats/planish/packed_model.h"
#include "formats/proto/container.pb.h"
#include "formats/tensorflow/graph_def/import.h"
#include "formats/tensorflow/graph_def/tensor_proto.h"
#include "google/protobuf/arena.h"

namespace planish {
namespace {

using Stored = proto::StoredModel;
using google::protobuf::Arena;
using google::protobuf::RepeatedPtrField;

absl::StatusOr<std::vector<Endpoint>> Load(RepeatedPtrField<Stored::Endpoint>& list,
                                           TensorDecoder& tensors) {
  std::vector<Endpoint> endpoints;
  for (Stored::Endpoint& stored : list) {
    Endpoint& endpoint = endpoints.emplace_back(
        Endpoint{stored.key(), stored.tensor(), {static_cast<DType>(stored.dtype())}});
    ASSIGN_OR_RETURN(endpoint.type.shape, DecodeShape(stored.shape()));
    if (!stored.has_default_value()) continue;
    ASSIGN_OR_RETURN(endpoint.default_value, tensors.Decode(*stored.mutable_default_value()));
  }
  return endpoints;
}

absl::StatusOr<SetupRun> Load(Stored::SetupRun& stored, TensorDecoder& tensors) {
  SetupRun run{.targets = {stored.targets().begin(), stored.targets().end()}};
  for (Stored::Feed& feed : *stored.mutable_feeds()) {
    ASSIGN_OR_RETURN(Tensor value, tensors.Decode(*feed.mutable_value()));
    run.feeds.emplace_back(feed.tensor(), std::move(value));
  }
  return run;
}

void LoadFiles(Stored& stored, Model& model) {
  const std::filesystem::path assets = AssetFolder(model.files.graph);
  for (const Stored::Asset& asset : stored.assets()) {
    model.assets.push_back({asset.tensor(), assets / asset.name()});
  }
  for (Stored::File& file : *stored.mutable_files()) {
    model.files.packed[file.is_asset() ? (assets / file.name()).string() : file.name()] =
        std::make_shared<std::string>(std::move(*file.mutable_contents()));
  }
}

}  // namespace

absl::StatusOr<Model> LoadStoredModel(const Container& container, const OpRegistry& ops,
                                      const std::string& file) {
  Arena arena;
  Stored& stored = *Arena::CreateMessage<Stored>(&arena);
  if (!ParseBinary(container.model, stored)) return DataLoss("its model is malformed");
  ASSIGN_OR_RETURN(Module module, ImportModule(*stored.mutable_graph(), ops, Functions::kCalled, {},
                                               container.blobs));
  Model model{.module = std::move(module),
              .tags = {stored.tags().begin(), stored.tags().end()},
              .files = {file}};
  TensorDecoder tensors(container.blobs);
  for (Stored::Signature& each : *stored.mutable_signatures()) {
    EntryPoint& signature = model.signatures[each.key()];
    signature.method_name = each.method_name();
    signature.targets.assign(each.targets().begin(), each.targets().end());
    ASSIGN_OR_RETURN(signature.inputs, Load(*each.mutable_inputs(), tensors));
    ASSIGN_OR_RETURN(signature.outputs, Load(*each.mutable_outputs(), tensors));
  }
  for (Stored::SetupRun& run : *stored.mutable_setup()) {
    ASSIGN_OR_RETURN(model.setup.emplace_back(), Load(run, tensors));
  }
  LoadFiles(stored, model);
  if (stored.has_optimize_ms()) model.ahead_of_time_ms = stored.optimize_ms();
  return model;
}

}  // namespace planish
