#include "api/export/in_process.h"

#include <utility>

#include "api/export/exporting.h"
#include "api/export/writing.h"
#include "api/model/pinning.h"
#include "core/status.h"
#include "formats/planish/packed_model.h"
#include "formats/tensorflow/graph_def/graph_def.h"
#include "passes/prepare/freeze_variables.h"

namespace planish {
namespace {

Settings NoPasses() { return {.session = {.optimizer = {.opt_level = OptLevel::kL0}}}; }

}  // namespace

absl::StatusOr<OptimizedModel> OptimizeModel(const LoadedModel& loaded, const Choice& choice,
                                             const Settings& settings,
                                             const std::optional<VerifyRequest>& verify) {
  Model model = loaded.model.Clone();
  RETURN_IF_ERROR(ApplyPins(settings, choice.signatures, model));
  const bool is_bare = model.signatures.empty() && model.tags.empty();
  ASSIGN_OR_RETURN(
      ExportRequest request,
      MakeRequest(choice, is_bare ? ModelFormat::kGraphDef : ModelFormat::kSavedModel, model));
  std::optional<Model> original;
  if (verify) original = model.Clone();
  ASSIGN_OR_RETURN(ExportedModel exported, ExportWithin(settings, std::move(model), request));
  OptimizationReport report = exported.report;
  ASSIGN_OR_RETURN(Model optimized, std::move(exported).ToModel());
  OptimizedModel result{{std::move(optimized), loaded.source}, std::move(report)};
  result.loaded.source.is_compiled = false;
  if (!verify) return result;
  const Verifier verifier{*std::move(original), request, result.loaded.model.signatures};
  ASSIGN_OR_RETURN(result.verified, verifier.Check(result.loaded.model, choice, settings, *verify));
  return result;
}

absl::StatusOr<ExportedModel> ExportAs(ModelFormat format, const LoadedModel& loaded,
                                       const Choice& choice, Settings settings) {
  Model model = loaded.model.Clone();
  RETURN_IF_ERROR(ApplyPins(settings, choice.signatures, model));
  ASSIGN_OR_RETURN(ExportRequest request, MakeRequest(choice, format, model));
  if (format == ModelFormat::kGraphDef)
    settings.session.optimizer.enabled_passes.emplace_back(kFreezeVariablesPass);
  ASSIGN_OR_RETURN(ExportedModel exported, ExportWithin(settings, std::move(model), request));
  RETURN_IF_ERROR(FitToFormat(exported, request, choice, format, loaded.source));
  return exported;
}

absl::Status SaveModel(const LoadedModel& loaded, const Destination& destination, bool is_whole) {
  const ModelFormat format = FormatForPath(destination.path, loaded.source);
  RETURN_IF_ERROR(destination.CheckExport(loaded, format, is_whole));
  ASSIGN_OR_RETURN(const ExportedModel exported,
                   WithContext(ExportAs(format, loaded, {}, NoPasses()), destination.path));
  return WriteExport(exported, {}, format, loaded.source, destination);
}

absl::StatusOr<std::string> SerializeAsGraphDef(const LoadedModel& loaded) {
  ASSIGN_OR_RETURN(const ExportedModel exported,
                   ExportAs(ModelFormat::kGraphDef, loaded, {}, NoPasses()));
  return SerializeGraphDef(exported.model.module, Encoding::kBinary,
                           loaded.source.unmodelled_graph_fields);
}

absl::StatusOr<std::string> PackModel(const LoadedModel& loaded) {
  if (loaded.source.is_compiled) return SerializeContainer(*loaded.source.container);
  ASSIGN_OR_RETURN(const Container container, PackModel(loaded.model));
  return SerializeContainer(container);
}

}  // namespace planish
