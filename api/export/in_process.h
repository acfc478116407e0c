// Optimizing and saving, as the libraries offer them.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "api/model/choice.h"
#include "api/export/destination.h"
#include "core/options.h"
#include "formats/load_model.h"
#include "offline/export.h"
#include "passes/report.h"

namespace planish {

// The result can run, or be saved later.
absl::StatusOr<LoadedModel> OptimizeModel(const LoadedModel& loaded, const Choice& choice,
                                          const OptimizerOptions& options,
                                          OptimizationReport& report);

// For a GraphDef the variables are frozen, whatever the level.
absl::StatusOr<ExportedModel> ExportAs(ModelFormat format, const LoadedModel& loaded,
                                       const Choice& choice, OptimizerOptions options);

// These run no pass. `is_whole` is as for Destination::CheckExport.
absl::Status SaveModel(const LoadedModel& loaded, const Destination& destination, bool is_whole);
absl::StatusOr<std::string> SerializeAsGraphDef(const LoadedModel& loaded);

// The bytes of a .planish file, which has code only if the model was loaded as compiled.
absl::StatusOr<std::string> PackModel(const LoadedModel& loaded);

}  // namespace planish
