#include "api/export/writing.h"

#include <utility>

#include "absl/strings/match.h"
#include "core/file.h"
#include "core/status.h"
#include "formats/tensorflow/function/optimized_function.h"
#include "formats/tensorflow/graph_def/graph_def.h"
#include "formats/tensorflow/saved_model/write.h"

namespace planish {
namespace {

constexpr char kUnloadable[] = "the written model does not load";

absl::StatusOr<std::string> SerializeAsFunction(const ExportedModel& exported, const Choice& choice,
                                                const ModelSource& source, Encoding encoding) {
  const auto& [key, signature] = *exported.model.signatures.begin();
  FunctionFacts facts = source.function.value_or(FunctionFacts{.name = key});
  facts.source = OptimizationSource::kAot;
  facts.optimize_ms = exported.report.milliseconds;
  if (!choice.feeds.empty()) facts.arguments = choice.feeds;
  if (!choice.fetches.empty()) facts.results = choice.fetches;
  return SerializeOptimizedFunction(exported.model.module.Clone(), signature, facts, encoding);
}

absl::Status CheckFile(std::string bytes, ModelFormat format, const Model& exported,
                       const WrittenModelCheck& check) {
  ASSIGN_OR_RETURN(LoadedModel written,
                   WithContext(ParseModel(std::move(bytes), *exported.module.ops), kUnloadable));
  Model& model = written.model;
  model.files = exported.files;
  // A GraphDef has no place for these, and its user has them from the report.
  if (format == ModelFormat::kGraphDef) {
    model.signatures = exported.signatures;
    model.assets = exported.assets;
    model.setup = exported.setup;
  }
  return check(model);
}

absl::Status CheckFolder(const std::string& folder, const Model& exported,
                         const WrittenModelCheck& check) {
  ASSIGN_OR_RETURN(LoadedModel written,
                   WithContext(LoadModel(folder, *exported.module.ops), kUnloadable));
  // The graph may name a file beside the original.
  written.model.files = exported.files;
  written.model.files.allowed_folders.push_back(folder);
  return check(written.model);
}

}  // namespace

ModelFormat FormatForPath(const std::string& path, const ModelSource& source) {
  if (absl::EndsWithIgnoreCase(path, ".pb") || absl::EndsWithIgnoreCase(path, ".pbtxt") ||
      DescriptorAt(path)) {
    return ModelFormat::kGraphDef;
  }
  const bool is_folder = source.format == ModelFormat::kSavedModel ||
                         source.format == ModelFormat::kContainer ||
                         source.format == ModelFormat::kOnnx || absl::EndsWith(path, "/");
  return is_folder ? ModelFormat::kSavedModel : ModelFormat::kGraphDef;
}

absl::Status WriteExport(const ExportedModel& exported, const Choice& choice, ModelFormat format,
                         const ModelSource& source, const Destination& destination,
                         const WrittenModelCheck& check) {
  const Model& model = exported.model;
  const std::string& path = destination.path;
  if (format == ModelFormat::kSavedModel) {
    const auto approve = [&](const std::string& folder) -> absl::Status {
      RETURN_IF_ERROR(destination.CheckFolder(folder));
      return check ? CheckFolder(folder, model, check) : absl::OkStatus();
    };
    return WriteSavedModel(model, exported.variables, source, path, approve);
  }
  const Encoding encoding = EncodingForPath(path);
  const absl::StatusOr<std::string> bytes =
      format == ModelFormat::kOptimizedFunction
          ? SerializeAsFunction(exported, choice, source, encoding)
          : SerializeGraphDef(model.module, encoding, source.unmodelled_graph_fields);
  RETURN_IF_ERROR(WithContext(bytes.status(), path));
  if (check) RETURN_IF_ERROR(CheckFile(*bytes, format, model, check));
  return WriteFile(path, *bytes);
}

}  // namespace planish
