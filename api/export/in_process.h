// Optimizing and saving, as the libraries offer them. Each works on a copy of the model.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "api/export/destination.h"
#include "api/export/verifier.h"
#include "api/model/choice.h"
#include "api/options/settings.h"
#include "frontends/load_model.h"
#include "offline/export.h"
#include "passes/report.h"

namespace planish {

struct OptimizedModel {
  // It can run, or be saved later.
  LoadedModel loaded;
  OptimizationReport report;
  std::vector<VerifiedSignature> verified;
};

// Pins and optimizes.
absl::StatusOr<OptimizedModel> OptimizeModel(const LoadedModel& loaded, const Choice& choice,
                                             const Settings& settings,
                                             const std::optional<VerifyRequest>& verify = {});

// Pins and optimizes for writing. For a GraphDef the variables are frozen, whatever the level.
absl::StatusOr<ExportedModel> ExportAs(ModelFormat format, const LoadedModel& loaded,
                                       const Choice& choice, Settings settings);

// Saving and serializing run no pass. `is_whole` is as for Destination::CheckExport.
absl::Status SaveModel(const LoadedModel& loaded, const Destination& destination, bool is_whole);
absl::StatusOr<std::string> SerializeAsGraphDef(const LoadedModel& loaded);

// The bytes of a .planish file, which has code only if the model was loaded as compiled.
absl::StatusOr<std::string> PackModel(const LoadedModel& loaded);

}  // namespace planish
