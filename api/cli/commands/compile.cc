// planish compile: the optimized model and its machine code, in one file.

#include <algorithm>
#include <climits>
#include <iostream>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "absl/strings/str_join.h"
#include "api/cli/commands/commands.h"
#include "api/cli/output/precision_report.h"
#include "api/cli/output/report.h"
#include "api/cli/output/watchers.h"
#include "api/cli/steps/declared_feeds.h"
#include "api/cli/steps/files.h"
#include "api/cli/steps/inputs.h"
#include "api/cli/steps/loading.h"
#include "api/export/exporting.h"
#include "api/report/precision_json.h"
#include "api/session/max_error.h"
#include "core/file.h"
#include "core/host/cpu.h"
#include "core/status.h"
#include "formats/planish/packed_model.h"
#include "graph/needed_nodes.h"
#include "jit/aot/recorder.h"
#include "runtime/session.h"

namespace planish::cli {
namespace {

// One set of shapes that has code.
struct Entry {
  std::string signature;
  std::vector<std::pair<std::string, FeedSet::Feed>> inputs;
};

struct Compiled {
  Container container;
  std::vector<Entry> entries;
  // Signatures that got no code, and why.
  std::vector<Row> skipped;
  int clusters = 0;
  std::optional<PrecisionChoice> precisions;
};

Precision Narrowest(const OptimizerOptions& options) {
  Precision narrowest = options.precision;
  for (const auto& [layer, own] : options.layers) narrowest = std::max(narrowest, own.precision);
  return narrowest;
}

std::vector<jit::NamedTarget> ChooseTargets(const Arguments& arguments,
                                            const OptimizerOptions& options) {
  if (arguments.targets.empty()) return {jit::DefaultTarget(Narrowest(options))};
  std::vector<jit::NamedTarget> targets = jit::NamedTargets();
  std::erase_if(targets, [&](const jit::NamedTarget& target) {
    return std::ranges::count(arguments.targets, target.name) == 0;
  });
  return targets;
}

absl::StatusOr<Container> Store(const Arguments& arguments, const OptimizerOptions& options,
                                const PipelineExtensions& watching, Model model) {
  ASSIGN_OR_RETURN(const ExportRequest request,
                   MakeRequest(arguments, ModelFormat::kSavedModel, model));
  ASSIGN_OR_RETURN(ExportedModel exported,
                   ExportModel(std::move(model), request, options, watching));
  // Without its time, so that two runs write the same bytes.
  if (options.runs_further_passes()) exported.model.ahead_of_time_ms = 0;
  ASSIGN_OR_RETURN(const Model optimized, std::move(exported).ToModel());
  return PackModel(optimized);
}

// Plans what a later session will, on a model that is read back as that one's will be.
class Rehearsal {
 public:
  Rehearsal(const Arguments& arguments, Session& session, jit::Recorder& recorder, Compiled& result)
      : arguments_(arguments), session_(session), recorder_(recorder), result_(result) {}

  absl::Status Run() {
    RETURN_IF_ERROR(CheckShapesAreForInputs(arguments_, session_.model()));
    const bool has_values = !arguments_.inputs.empty() || !arguments_.input_files.empty();
    if (has_values) RETURN_IF_ERROR(RunOnGivenInputs());
    for (const auto& [key, signature] : session_.model().signatures) {
      const bool has_code = has_values && key == result_.entries[0].signature;
      RETURN_IF_ERROR(
          WithContext(Prepare(key, signature, has_code && arguments_.declared_shapes.empty()),
                      "signature '", key, "'"));
    }
    return absl::OkStatus();
  }

 private:
  absl::Status Prepare(const std::string& key, const EntryPoint& signature, bool has_exact_code) {
    ASSIGN_OR_RETURN(Callable * callable, session_.MakeCallable(SelectionOf(signature)));
    EntryPoint typed = signature;
    for (size_t i = 0; i < typed.inputs.size(); ++i) {
      const TensorType& fed = callable->feed_types()[i];
      typed.inputs[i].type.dtype = fed.dtype;
      if (fed.shape.has_rank()) typed.inputs[i].type.shape = fed.shape;
    }
    ASSIGN_OR_RETURN(const std::vector<FeedSet> sets, DeclaredFeeds(arguments_, typed));
    if (sets.empty()) {
      if (!has_exact_code)
        result_.skipped.push_back({key, "an input's rank is unknown; give --shape"});
      return absl::OkStatus();
    }
    for (const FeedSet& set : sets) {
      if (set.has_names()) {
        RETURN_IF_ERROR(WithContext(DeclareFree(key, typed, *callable, set),
                                    "--shape: it can't be compiled for free sizes"));
      } else if (!has_exact_code) {
        RETURN_IF_ERROR(Declare(key, signature.inputs, *callable, set.Exact()));
      }
    }
    if (std::ranges::none_of(sets, &FeedSet::has_names))
      DeclareFreeAsInModel(key, typed, *callable, sets[0]);
    return absl::OkStatus();
  }

  // All of the model's free dimensions if that can be, and else its batch.
  void DeclareFreeAsInModel(const std::string& key, const EntryPoint& signature, Callable& callable,
                            const FeedSet& given) {
    const FeedSet all = WithFreeDimensions(given, signature, INT_MAX);
    if (!all.has_names()) return;
    const absl::Status status = DeclareFree(key, signature, callable, all);
    if (status.ok()) return;
    const FeedSet batch = WithFreeDimensions(given, signature, 1);
    if (batch.has_names()) DeclareFree(key, signature, callable, batch).IgnoreError();
    result_.skipped.push_back({key, absl::StrCat("all other sizes, since ", status.message())});
  }

  absl::Status DeclareFree(const std::string& key, const EntryPoint& signature, Callable& callable,
                           const FeedSet& set) {
    ASSIGN_OR_RETURN(const ShapePattern pattern, set.Pattern());
    RETURN_IF_ERROR(callable.PrepareFree(pattern));
    std::multimap<std::string, FreeType> by_name;
    Entry& entry = result_.entries.emplace_back(Entry{key});
    const std::vector<TensorType> exact = set.Exact();
    for (size_t i = 0; i < pattern.size(); ++i) {
      by_name.emplace(signature.inputs[i].tensor, pattern[i]);
      Dims dims = exact[i].shape.dims();
      for (size_t axis = 0; axis < dims.size(); ++axis)
        dims[axis] = pattern[i].dims[axis].is_constant() ? dims[axis] : kUnknownDim;
      entry.inputs.emplace_back(signature.inputs[i].key,
                                FeedSet::Feed{{exact[i].dtype, Shape(dims)}, set.feeds[i].names});
    }
    ShapePattern sorted;
    for (const auto& [name, type] : by_name) sorted.push_back(type);
    recorder_.Declare(std::move(sorted));
    return absl::OkStatus();
  }

  // Only a run shows the shapes that depend on data.
  absl::Status RunOnGivenInputs() {
    // The model's signatures are what the flags chose.
    Arguments whole = arguments_;
    whole.feeds = whole.fetches = {};
    const Model& model = session_.model();
    ASSIGN_OR_RETURN(const Interface interface, ChooseInterface(whole, model));
    ASSIGN_OR_RETURN(const BoundRun run, BindInputs(whole, model.module, interface,
                                                    interface.outputs, MissingValues::kFail));
    ASSIGN_OR_RETURN(Callable * callable, session_.MakeCallable(run.selection));
    ASSIGN_OR_RETURN(const std::vector<Tensor> feeds,
                     run.FitFeeds(callable->feed_types(), whole.words.inputs));
    std::vector<Endpoint> endpoints;
    endpoints.reserve(run.inputs.size());
    for (const Input& input : run.inputs) endpoints.push_back(input.endpoint);
    RETURN_IF_ERROR(Declare(interface.signature, endpoints, *callable, TypesOf(feeds)));
    return callable->Run(feeds).status();
  }

  absl::Status Declare(const std::string& key, const std::vector<Endpoint>& inputs,
                       Callable& callable, const std::vector<TensorType>& feeds) {
    recorder_.Declare(feeds);
    Entry& entry = result_.entries.emplace_back(Entry{key});
    for (size_t i = 0; i < feeds.size(); ++i)
      entry.inputs.emplace_back(inputs[i].key, FeedSet::Feed{feeds[i]});
    return callable.Prepare(feeds).status();
  }

  const Arguments& arguments_;
  Session& session_;
  jit::Recorder& recorder_;
  Compiled& result_;
};

absl::StatusOr<Compiled> CompileModel(const Arguments& arguments, Model original) {
  Settings settings = arguments.settings;
  const SessionOptions& options = settings.session;
  const OpRegistry& ops = *original.module.ops;
  ASSIGN_OR_RETURN(const Watchers watchers, MakeWatchers(arguments));
  Compiled result;
  ASSIGN_OR_RETURN(result.container,
                   Store(arguments, options.optimizer, watchers.passes, std::move(original)));
  ASSIGN_OR_RETURN(Model model, UnpackModel(result.container, ops, ""));
  // The export renames layers, so the search is on the model that the file holds. Its signatures
  // are what the flags chose.
  const Choice whole{.signatures = arguments.signatures, .words = arguments.words};
  ASSIGN_OR_RETURN(result.precisions, ApplySamples(model, {}, whole, settings, ShowSearchProgress));
  auto owned = std::make_unique<jit::Recorder>(result.container,
                                               ChooseTargets(arguments, options.optimizer));
  jit::Recorder& recorder = *owned;
  ASSIGN_OR_RETURN(const std::unique_ptr<Session> session,
                   Session::Load(std::move(model), options, std::move(owned), watchers.passes));
  session->WatchClusters(watchers.clusters);
  RETURN_IF_ERROR(Rehearsal(arguments, *session, recorder, result).Run());
  ThreadPool pool(AvailableThreads());
  RETURN_IF_ERROR(recorder.AddCodeTo(result.container, options.optimizer, pool));
  result.clusters = recorder.clusters();
  return result;
}

std::vector<std::string> TargetsOf(const Compiled& compiled) {
  std::vector<std::string> names;
  names.reserve(compiled.container.code.size());
  for (const CodeSection& section : compiled.container.code) names.push_back(section.target);
  return names;
}

Json ToJson(const Compiled& compiled, int64_t bytes) {
  std::vector<Json> shapes;
  for (const auto& [signature, inputs] : compiled.entries) {
    std::vector<Json> tensors;
    tensors.reserve(inputs.size());
    for (const auto& [key, feed] : inputs)
      tensors.push_back(Json::Object(DescribeTensor(key, feed.type)));
    shapes.push_back(Json::Object({{"signature", signature}, {"inputs", Json::Array(tensors)}}));
  }
  return Json::Object({{"bytes", bytes},
                       {"targets", Json::ArrayOf(TargetsOf(compiled))},
                       {"compiled_clusters", compiled.clusters},
                       {"shapes", Json::Array(shapes)},
                       {"precisions", DescribePrecisions(compiled.precisions)}});
}

// "int32[batch,8]"
std::string Describe(const FeedSet::Feed& feed) {
  std::vector<std::string> dims = feed.names;
  dims.resize(feed.type.shape.rank());
  for (int axis = 0; axis < std::ssize(dims); ++axis) {
    if (dims[axis].empty()) dims[axis] = absl::StrCat(feed.type.shape[axis]);
  }
  return absl::StrCat(DTypeName(feed.type.dtype), "[", absl::StrJoin(dims, ","), "]");
}

std::string ToText(const Compiled& compiled, int64_t bytes) {
  std::vector<Row> rows = {{"Size", FormatBytes(bytes)},
                           {"Targets", absl::StrJoin(TargetsOf(compiled), ", ")},
                           {"Compiled clusters", absl::StrCat(compiled.clusters)}};
  for (const auto& [signature, inputs] : compiled.entries) {
    const std::string types = absl::StrJoin(inputs, ", ", [](std::string* text, const auto& input) {
      absl::StrAppend(text, input.first, ": ", Describe(input.second));
    });
    rows.push_back({"Code for", absl::StrCat(signature, "(", types, ")")});
  }
  for (const Row& row : compiled.skipped) rows.push_back({"No code for", absl::StrJoin(row, ": ")});
  return FormatTable("ll", rows) + FormatPrecisions(compiled.precisions);
}

}  // namespace

absl::Status Compile(const Arguments& arguments) {
  ASSIGN_OR_RETURN(LoadedModel loaded, Load(arguments));
  ASSIGN_OR_RETURN(const Destination destination,
                   DestinationOfModel(arguments, loaded, ModelFormat::kContainer));
  ASSIGN_OR_RETURN(const Compiled compiled,
                   WithContext(CompileModel(arguments, std::move(loaded.model)), arguments.model));
  ASSIGN_OR_RETURN(const std::string bytes,
                   WithContext(SerializeContainer(compiled.container), arguments.output));
  RETURN_IF_ERROR(WriteFile(destination.path, bytes));
  const int64_t size = std::ssize(bytes);
  std::cout << (arguments.json ? ToJson(compiled, size).ToString() : ToText(compiled, size));
  return absl::OkStatus();
}

}  // namespace planish::cli
