// All that a user may do with a model.
#pragma once

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "frontends/load_model.h"

namespace planish::fuzz {

// Optimizes and exports it, and runs each signature under options that `input` picks. Of several
// errors it returns a kInternal one.
absl::Status Exercise(const LoadedModel& loaded, absl::string_view input);

}  // namespace planish::fuzz
