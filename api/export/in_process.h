// Optimizing and saving, as the libraries offer them. Each works on a copy of the model.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "api/export/destination.h"
#include "api/model/choice.h"
#include "api/options/settings.h"
#include "formats/load_model.h"
#include "offline/export.h"
#include "passes/report.h"

namespace planish {

// Pins and optimizes. The result can run, or be saved later.
absl::StatusOr<LoadedModel> OptimizeModel(const LoadedModel& loaded, const Choice& choice,
                                          const Settings& settings, OptimizationReport& report);

// Pins and optimizes for writing. For a GraphDef the variables are frozen, whatever the level.
absl::StatusOr<ExportedModel> ExportAs(ModelFormat format, const LoadedModel& loaded,
                                       const Choice& choice, Settings settings);

// Saving and serializing run no pass. `is_whole` is as for Destination::CheckExport.
absl::Status SaveModel(const LoadedModel& loaded, const Destination& destination, bool is_whole);
absl::StatusOr<std::string> SerializeAsGraphDef(const LoadedModel& loaded);

// The bytes of a .planish file, which has code only if the model was loaded as compiled.
absl::StatusOr<std::string> PackModel(const LoadedModel& loaded);

}  // namespace planish
