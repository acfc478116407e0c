#include "formats/tensorflow/read_model.h"

#include <filesystem>
#include <fstream>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "core/status.h"
#include "formats/io/message_io.h"
#include "formats/io/paths.h"
#include "formats/io/polling_stream.h"
#include "formats/io/text_encoding.h"
#include "formats/tensorflow/checkpoint/checkpoint.h"
#include "formats/tensorflow/checkpoint/table.h"
#include "formats/tensorflow/function/import.h"
#include "formats/tensorflow/graph_def/import.h"
#include "formats/tensorflow/graph_def/unmodelled.h"
#include "formats/tensorflow/saved_model/meta_graph.h"
#include "formats/tensorflow/saved_model/restore.h"
#include "formats/tensorflow/saved_model/saved_functions.h"
#include "formats/tensorflow/sniff.h"
#include "google/protobuf/arena.h"
#include "google/protobuf/io/zero_copy_stream_impl.h"
#include "google/protobuf/stubs/logging.h"

namespace planish {
namespace {

namespace fs = std::filesystem;
using google::protobuf::Arena;

absl::StatusOr<UnwrappedFunction> ParseFunction(absl::string_view bytes, Arena& arena,
                                                proto::GraphDef& graph_def) {
  auto& message = *Arena::CreateMessage<proto::OptimizedFunctionGraph>(&arena);
  RETURN_IF_ERROR(ParseMessage(bytes, message));
  ASSIGN_OR_RETURN(UnwrappedFunction function, UnwrapFunction(message));
  graph_def.Swap(message.mutable_function_graph());
  return function;
}

// Each of TensorFlow's formats is read as a part of a SavedModel.
struct ParsedFile {
  Arena arena;
  ModelFormat format = ModelFormat::kGraphDef;
  proto::MetaGraphDef* graph = nullptr;
  PackedNodes packed;
  std::optional<UnwrappedFunction> function;
};

absl::Status Parse(std::string bytes, const LoadOptions& options, ParsedFile& parsed) {
  if (bytes.empty()) return InvalidArgument("the file is empty");
  if (absl::EndsWith(bytes, kTableMagic)) return InvalidArgument(kCheckpointIsNoModel);
  ASSIGN_OR_RETURN(bytes, DecodeText(std::move(bytes)));
  parsed.format = SniffFormat(bytes);
  auto& saved_model = *Arena::CreateMessage<proto::SavedModel>(&parsed.arena);
  if (parsed.format == ModelFormat::kSavedModel) {
    RETURN_IF_ERROR(ParseMessage(bytes, saved_model));
    std::vector<TagSet> graphs;
    for (const proto::MetaGraphDef& graph : saved_model.meta_graphs()) {
      graphs.emplace_back(graph.meta_info_def().tags().begin(), graph.meta_info_def().tags().end());
    }
    ASSIGN_OR_RETURN(const int chosen, ChooseGraph(graphs, options));
    parsed.graph = saved_model.mutable_meta_graphs(chosen);
    return CompleteSignatures(*parsed.graph);
  }
  if (options.tags && !options.tags->empty())
    return InvalidArgument("only a SavedModel is chosen by tags");
  parsed.graph = saved_model.add_meta_graphs();
  if (parsed.format == ModelFormat::kMetaGraphDef) return ParseMessage(bytes, *parsed.graph);
  proto::GraphDef& graph_def = *parsed.graph->mutable_graph_def();
  if (parsed.format == ModelFormat::kGraphDef) return ParseMessage(bytes, graph_def);
  ASSIGN_OR_RETURN(parsed.function, ParseFunction(bytes, parsed.arena, graph_def));
  return absl::OkStatus();
}

// A frozen graph is nearly all weights, and parsing it piece by piece spares a copy of them. Null
// for a file that Parse will find fault with.
proto::MetaGraphDef* StreamGraphDef(const std::string& file, Arena& arena, PackedNodes& packed) {
  constexpr int kPieceBytes = 1 << 18;
  std::ifstream input(file, std::ios::binary);
  google::protobuf::io::IstreamInputStream pieces(&input, kPieceBytes);
  PollingStream stream(pieces);
  const google::protobuf::LogSilencer silencer;
  auto* graph = Arena::CreateMessage<proto::MetaGraphDef>(&arena);
  std::error_code unknown;
  const auto size = static_cast<int64_t>(fs::file_size(file, unknown));
  const bool is_whole = !unknown && ParsePacked(stream, size, *graph->mutable_graph_def(), packed);
  stream.ThrowIfStopped();
  if (!is_whole) packed = {};
  return is_whole ? graph : nullptr;
}

std::string OwnCheckpoint(const std::string& file) {
  return fs::path(file).replace_filename("variables/variables");
}

// Empty if the model has none.
absl::StatusOr<std::string> ChooseCheckpoint(const std::string& file, ModelFormat format,
                                             const LoadOptions& options) {
  if (!options.checkpoint.empty()) {
    if (std::optional<std::string> prefix = FindCheckpoint(options.checkpoint)) return *prefix;
    RETURN_IF_ERROR(CheckStateFileIn(options.checkpoint));
    return NotFound(options.checkpoint, ": there is no checkpoint here; name its prefix, its ",
                    ".index file or its folder");
  }
  if (file.empty()) return "";
  if (format == ModelFormat::kSavedModel) {
    return FindCheckpoint(OwnCheckpoint(file)).value_or("");
  }
  if (format != ModelFormat::kMetaGraphDef) return "";
  const absl::StatusOr<std::string> prefix = FindCheckpointOfGraph(file);
  return options.as_written ? prefix.value_or("") : prefix;
}

// A checkpoint that the caller did not name must lie with the model: a link could lead anywhere.
absl::Status CheckShards(const fs::path& prefix, const ModelFiles& files) {
  for (const std::string& name : ListFolder(prefix.parent_path())) {
    if (name.starts_with(prefix.filename().string()))
      RETURN_IF_ERROR(files.CheckAllowed(prefix.parent_path() / name));
  }
  return absl::OkStatus();
}

absl::StatusOr<Model> Import(proto::MetaGraphDef& graph, PackedNodes packed, const OpRegistry& ops,
                             const std::string& file, const LoadOptions& options) {
  ASSIGN_OR_RETURN(
      Module module,
      ImportModule(*graph.mutable_graph_def(), ops,
                   options.as_written ? Functions::kAll : Functions::kCalled, std::move(packed)));
  Model model{.module = std::move(module), .files = {file, options.allowed_folders}};
  RETURN_IF_ERROR(ImportMetadata(graph, model));
  return model;
}

absl::StatusOr<LoadedModel> LoadParsed(ParsedFile& parsed, const ModelInput& input,
                                       const OpRegistry& ops, const LoadOptions& options) {
  const std::string& file = input.path();
  const std::string name = input.name();
  if (options.compiled) return InvalidArgument(name, ": not a file that 'planish compile' wrote");
  proto::MetaGraphDef& graph = *parsed.graph;
  ModelSource source{.format = parsed.format};
  if (options.keeps_meta_graph) source.meta_graph = graph.SerializeAsString();
  if (source.format == ModelFormat::kSavedModel)
    source.output_shapes = ReadOutputShapes(graph.graph_def());
  absl::StatusOr<Model> model = Import(graph, std::move(parsed.packed), ops, file, options);
  RETURN_IF_ERROR(WithContext(model.status(), name));
  AddInitializers(options, *model);
  if (std::optional<UnwrappedFunction>& function = parsed.function) {
    function->AddSignatureTo(*model);
    if (function->facts.source == OptimizationSource::kAot) {
      model->ahead_of_time_ms = function->facts.optimize_ms.value_or(0);
    }
    source.function = std::move(function->facts);
  }

  ASSIGN_OR_RETURN(source.checkpoint, ChooseCheckpoint(file, source.format, options));
  if (!source.checkpoint.empty()) {
    if (options.checkpoint.empty()) RETURN_IF_ERROR(CheckShards(source.checkpoint, model->files));
    ASSIGN_OR_RETURN(const Checkpoint checkpoint, Checkpoint::Open(source.checkpoint));
    if (!options.as_written) {
      RETURN_IF_ERROR(WithContext(AddRestoreRun(graph, checkpoint, *model), name));
    }
  } else if (source.format == ModelFormat::kSavedModel && !options.as_written &&
             NeedsCheckpoint(*model)) {
    if (file.empty()) return InvalidArgument(name, ": its variables lie in its folder; name that");
    // Opening it says what is wrong with it.
    RETURN_IF_ERROR(Checkpoint::Open(OwnCheckpoint(file)).status());
  }
  source.unmodelled_graph_fields = UnmodelledFields(graph.graph_def());
  source.unmodelled_meta_graph = SerializeUnmodelled(graph);
  return LoadedModel{*std::move(model), std::move(source)};
}

}  // namespace

absl::StatusOr<LoadedModel> ReadTensorFlowModel(ModelInput input, const OpRegistry& ops,
                                                const LoadOptions& options) {
  if (input.is_regular_file() && !options.tags && StartsBinaryGraphDef(input.start())) {
    ParsedFile streamed;
    streamed.graph = StreamGraphDef(input.path(), streamed.arena, streamed.packed);
    if (streamed.graph != nullptr) return LoadParsed(streamed, input, ops, options);
  }
  ASSIGN_OR_RETURN(std::string bytes, input.TakeBytes());
  ParsedFile parsed;
  RETURN_IF_ERROR(WithContext(Parse(std::move(bytes), options, parsed), input.name()));
  return LoadParsed(parsed, input, ops, options);
}

}  // namespace planish
