// The mirror of pack_model.cc.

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

using Packed = proto::PackedModel;
using google::protobuf::Arena;
using google::protobuf::RepeatedPtrField;

absl::StatusOr<std::vector<Endpoint>> Unpack(RepeatedPtrField<Packed::Endpoint>& list,
                                             TensorDecoder& tensors) {
  std::vector<Endpoint> endpoints;
  for (Packed::Endpoint& packed : list) {
    Endpoint& endpoint = endpoints.emplace_back(
        Endpoint{packed.key(), packed.tensor(), {static_cast<DType>(packed.dtype())}});
    ASSIGN_OR_RETURN(endpoint.type.shape, DecodeShape(packed.shape()));
    if (!packed.has_default_value()) continue;
    ASSIGN_OR_RETURN(endpoint.default_value, tensors.Decode(*packed.mutable_default_value()));
  }
  return endpoints;
}

absl::StatusOr<SetupRun> Unpack(Packed::SetupRun& packed, TensorDecoder& tensors) {
  SetupRun run{.targets = {packed.targets().begin(), packed.targets().end()}};
  for (Packed::Feed& feed : *packed.mutable_feeds()) {
    ASSIGN_OR_RETURN(Tensor value, tensors.Decode(*feed.mutable_value()));
    run.feeds.emplace_back(feed.tensor(), std::move(value));
  }
  return run;
}

void UnpackFiles(Packed& packed, Model& model) {
  const std::filesystem::path assets = AssetFolder(model.files.graph);
  for (const Packed::Asset& asset : packed.assets()) {
    model.assets.push_back({asset.tensor(), assets / asset.name()});
  }
  for (Packed::File& file : *packed.mutable_files()) {
    model.files.packed[file.is_asset() ? (assets / file.name()).string() : file.name()] =
        std::make_shared<std::string>(std::move(*file.mutable_contents()));
  }
}

}  // namespace

absl::StatusOr<Model> UnpackModel(const Container& container, const OpRegistry& ops,
                                  const std::string& file) {
  Arena arena;
  Packed& packed = *Arena::CreateMessage<Packed>(&arena);
  if (!ParseBinary(container.model, packed)) return DataLoss("its model is malformed");
  ASSIGN_OR_RETURN(Module module, ImportModule(*packed.mutable_graph(), ops, Functions::kCalled,
                                               {.blobs = container.blobs}));
  Model model{.module = std::move(module),
              .tags = {packed.tags().begin(), packed.tags().end()},
              .files = {file}};
  TensorDecoder tensors(container.blobs);
  for (Packed::Signature& each : *packed.mutable_signatures()) {
    EntryPoint& signature = model.signatures[each.key()];
    signature.method_name = each.method_name();
    signature.targets.assign(each.targets().begin(), each.targets().end());
    ASSIGN_OR_RETURN(signature.inputs, Unpack(*each.mutable_inputs(), tensors));
    ASSIGN_OR_RETURN(signature.outputs, Unpack(*each.mutable_outputs(), tensors));
  }
  for (Packed::SetupRun& run : *packed.mutable_setup()) {
    ASSIGN_OR_RETURN(model.setup.emplace_back(), Unpack(run, tensors));
  }
  UnpackFiles(packed, model);
  if (packed.has_optimize_ms()) model.ahead_of_time_ms = packed.optimize_ms();
  return model;
}

}  // namespace planish
