// What the options `max_error` and `samples` do.
#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "api/model/choice.h"
#include "api/options/settings.h"
#include "frontends/load_model.h"
#include "offline/precision_search.h"

namespace planish {

// If the settings have samples, calibrates int8, searches for the precisions that meet any bound in
// the chosen outputs, and puts them into the settings. The model has its pins already. No other
// session sees the runs.
absl::StatusOr<std::optional<PrecisionChoice>> ApplySamples(const Model& model,
                                                            const ModelSource& source,
                                                            const Choice& choice,
                                                            Settings& settings,
                                                            SearchProgress progress = nullptr);

}  // namespace planish
