#include "api/cli/steps/exported_model.h"

#include <optional>
#include <utility>

#include "api/cli/output/watchers.h"
#include "api/cli/steps/files.h"
#include "api/cli/steps/inputs.h"
#include "api/cli/steps/loading.h"
#include "api/export/exporting.h"
#include "api/export/writing.h"
#include "core/status.h"

namespace planish::cli {
namespace {

VerifyRequest VerifyRequestOf(const Arguments& arguments) {
  const auto bind = [&](const Module& module, const Interface& interface,
                        std::vector<Endpoint> outputs) {
    return BindInputs(arguments, module, interface, std::move(outputs), MissingValues::kGenerate);
  };
  return {bind, !arguments.inputs.empty() || !arguments.input_files.empty(), arguments.tolerance};
}

// With --verify it fills `verifier` too.
absl::StatusOr<ExportedModel> Optimize(const Arguments& arguments, ModelFormat format, Model model,
                                       const ModelSource& source,
                                       std::optional<Verifier>& verifier) {
  ASSIGN_OR_RETURN(ExportRequest request, MakeRequest(arguments, format, model));
  std::optional<Model> original;
  if (arguments.verify) original = model.Clone();
  ASSIGN_OR_RETURN(const Watchers watchers, MakeWatchers(arguments));
  ASSIGN_OR_RETURN(ExportedModel exported,
                   ExportWithin(arguments.settings, std::move(model), request, watchers.passes));
  if (original) verifier = {*std::move(original), request, exported.model.signatures};
  RETURN_IF_ERROR(FitToFormat(exported, request, arguments, format, source));
  return exported;
}

}  // namespace

absl::StatusOr<Export> WriteOptimized(const Arguments& arguments) {
  ASSIGN_OR_RETURN(LoadedModel loaded, Load(arguments));
  const ModelFormat format =
      arguments.format.value_or(FormatForPath(arguments.output, loaded.source));
  const Destination destination = DestinationAt(arguments.output, arguments);
  RETURN_IF_ERROR(destination.CheckExport(loaded, format, KeepsAll(arguments, arguments.settings)));
  std::optional<Verifier> verifier;
  ASSIGN_OR_RETURN(
      ExportedModel exported,
      WithContext(Optimize(arguments, format, std::move(loaded.model), loaded.source, verifier),
                  arguments.model));
  std::vector<VerifiedSignature> verified;
  const auto verify = [&](const Model& written) -> absl::Status {
    ASSIGN_OR_RETURN(verified, WithContext(verifier->Check(written, arguments, arguments.settings,
                                                           VerifyRequestOf(arguments)),
                                           arguments.model));
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(WriteExport(exported, arguments, format, loaded.source, destination,
                              verifier ? verify : WrittenModelCheck()));
  return Export{format, std::move(exported), std::move(verified)};
}

}  // namespace planish::cli
