#include "formats/load_model.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <optional>
#include <set>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "core/file.h"
#include "core/status.h"
#include "formats/foreign.h"
#include "formats/io/message_io.h"
#include "formats/io/paths.h"
#include "formats/io/polling_stream.h"
#include "formats/io/text_encoding.h"
#include "formats/planish/packed_model.h"
#include "formats/tensorflow/checkpoint/checkpoint.h"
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

constexpr char kNoFile[] = "the model's bytes";

std::optional<std::string> FindSavedModel(const fs::path& folder) {
  for (const char* name : {"saved_model.pb", "saved_model.pbtxt"}) {
    if (IsFile(folder / name)) return folder / name;
  }
  return std::nullopt;
}

// TensorFlow Serving keeps each version in a folder that is named by its number.
std::optional<std::string> FindLatestVersion(const fs::path& folder) {
  std::optional<std::string> file;
  int64_t latest = -1;
  for (const std::string& name : ListFolder(folder)) {
    int64_t version = 0;
    if (!absl::SimpleAtoi(name, &version) || version <= latest) continue;
    if (std::optional<std::string> found = FindSavedModel(folder / name)) {
      file = std::move(found);
      latest = version;
    }
  }
  return file;
}

// A folder or a checkpoint stands for the file that has its graph.
absl::StatusOr<std::string> FindGraphFile(const std::string& path, const LoadOptions& options) {
  if (path.empty()) return InvalidArgument("the model's path is empty");
  if (std::optional<std::string> file = FindSavedModel(path)) return *file;
  if (std::optional<std::string> file = FindLatestVersion(path)) return *file;
  if (const std::optional<std::string> prefix = FindCheckpoint(path)) {
    if (IsFolder(path) && !LiesUnder(fs::path(*prefix).parent_path(), path)) {
      const ModelFiles files{fs::path(path) / "checkpoint", options.allowed_folders};
      RETURN_IF_ERROR(files.CheckAllowed(*prefix + ".meta"));
    }
    if (IsFile(*prefix + ".meta")) return *prefix + ".meta";
    if (!IsFolder(path)) {
      return InvalidArgument(path, ": this is a checkpoint, which holds weights but no graph; ",
                             "name the .meta file, GraphDef or SavedModel that goes with it");
    }
  }
  if (IsFolder(path)) return WithContext(ExplainFolder(path), path);
  return path;
}

using TagSet = std::set<std::string>;

// The position of the graph that the options ask for.
absl::StatusOr<int> ChooseGraph(const std::vector<TagSet>& graphs, const LoadOptions& options) {
  if (graphs.empty()) return InvalidArgument("not a SavedModel, or one without a graph");
  const bool names_tags = options.tags && !options.tags->empty();
  if (!names_tags && graphs.size() == 1) return 0;
  std::vector<TagSet> wanted = {{"serve"}, {}};
  if (options.tags) wanted = {TagSet(options.tags->begin(), options.tags->end()), {"serve"}};
  if (names_tags) wanted.pop_back();
  for (const TagSet& tags : wanted) {
    const auto graph = std::ranges::find(graphs, tags);
    if (graph != graphs.end()) return static_cast<int>(graph - graphs.begin());
  }
  const auto quote = [](std::string* text, const TagSet& tags) {
    absl::StrAppend(text, "'", absl::StrJoin(tags, ","), "'");
  };
  return NotFound("no graph has the tags '", absl::StrJoin(wanted[0], ","), "'; the model has ",
                  absl::StrJoin(graphs, " and ", quote));
}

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
  RETURN_IF_ERROR(CheckIsNotForeign(bytes));
  bytes = NormalizeEncoding(std::move(bytes));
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
// for any other file, and for one that Parse will find fault with.
proto::MetaGraphDef* StreamGraphDef(const std::string& file, Arena& arena, PackedNodes& packed) {
  constexpr int kPieceBytes = 1 << 18;
  std::error_code unknown;
  if (!fs::is_regular_file(file, unknown)) return nullptr;
  std::ifstream input(file, std::ios::binary);
  google::protobuf::io::IstreamInputStream pieces(&input, kPieceBytes);
  PollingStream stream(pieces);
  const void* start = nullptr;
  int size = 0;
  if (!stream.Next(&start, &size) ||
      !StartsBinaryGraphDef({static_cast<const char*>(start), static_cast<size_t>(size)})) {
    return nullptr;
  }
  stream.BackUp(size);
  const google::protobuf::LogSilencer silencer;
  auto* graph = Arena::CreateMessage<proto::MetaGraphDef>(&arena);
  const bool is_whole = ParsePacked(stream, *graph->mutable_graph_def(), packed) && input.eof();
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

// Of a checkpoint that the caller did not name. A link could lead anywhere.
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

void AddInitializers(const LoadOptions& options, Model& model) {
  for (const std::string& node : options.initializers) model.setup.push_back({.targets = {node}});
}

// `file` is empty for bytes. Errors name what they are about.
absl::StatusOr<LoadedModel> LoadParsed(ParsedFile& parsed, const OpRegistry& ops,
                                       const std::string& file, const LoadOptions& options) {
  const std::string name = file.empty() ? kNoFile : file;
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

absl::StatusOr<LoadedModel> LoadContainer(Container container, const OpRegistry& ops,
                                          const std::string& file, const LoadOptions& options) {
  if (!options.checkpoint.empty()) return InvalidArgument("a .planish file takes no checkpoint");
  ASSIGN_OR_RETURN(Model model, LoadStoredModel(container, ops, file));
  RETURN_IF_ERROR(ChooseGraph({TagSet(model.tags.begin(), model.tags.end())}, options).status());
  model.files.allowed_folders = options.allowed_folders;
  AddInitializers(options, model);
  return LoadedModel{std::move(model),
                     {.format = ModelFormat::kContainer,
                      .container = std::make_shared<Container>(std::move(container)),
                      .is_compiled = options.compiled}};
}

bool HoldsContainer(const std::string& file) {
  std::array<char, 16> start = {};
  return IsFile(file) && std::ifstream(file, std::ios::binary).read(start.data(), start.size()) &&
         IsContainer({start.data(), start.size()});
}

absl::StatusOr<LoadedModel> LoadBytes(std::string bytes, const OpRegistry& ops,
                                      const std::string& file, const LoadOptions& options) {
  const std::string name = file.empty() ? kNoFile : file;
  if (IsContainer(bytes)) {
    ASSIGN_OR_RETURN(const SharedBytes aligned, SharedBytes::Copy(bytes));
    ASSIGN_OR_RETURN(Container container, WithContext(ParseContainer(aligned), name));
    return WithContext(LoadContainer(std::move(container), ops, file, options), name);
  }
  ParsedFile parsed;
  RETURN_IF_ERROR(WithContext(Parse(std::move(bytes), options, parsed), name));
  return LoadParsed(parsed, ops, file, options);
}

}  // namespace

absl::StatusOr<LoadedModel> LoadModel(const std::string& path, const OpRegistry& ops,
                                      const LoadOptions& options) {
  ASSIGN_OR_RETURN(const std::string file, FindGraphFile(path, options));
  if (std::error_code unknown; IsFile(file))
    RETURN_IF_ERROR(CheckFileSize(file, fs::file_size(file, unknown)));
  if (HoldsContainer(file)) {
    ASSIGN_OR_RETURN(Container container, OpenContainer(file, options.mapped));
    return WithContext(LoadContainer(std::move(container), ops, file, options), file);
  }
  if (!options.tags) {
    ParsedFile parsed;
    parsed.graph = StreamGraphDef(file, parsed.arena, parsed.packed);
    if (parsed.graph != nullptr) return LoadParsed(parsed, ops, file, options);
  }
  ASSIGN_OR_RETURN(std::string bytes, ReadFile(file));
  return LoadBytes(std::move(bytes), ops, file, options);
}

absl::StatusOr<LoadedModel> ParseModel(std::string bytes, const OpRegistry& ops,
                                       const LoadOptions& options) {
  return LoadBytes(std::move(bytes), ops, "", options);
}

}  // namespace planish
