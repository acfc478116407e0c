// The trace and the profile of `run` and `bench`.
#pragma once

#include <string>

#include "api/cli/steps/prepared_model.h"
#include "formats/report/json.h"

namespace planish::cli {

struct Observations {
  // "trace" and "profile", for those that were asked for.
  Json::Members json;
  std::string text;
};

// Writes the trace's files too, and says on standard error if the trace is not as it was asked for.
absl::StatusOr<Observations> TakeObservations(const Arguments& arguments, PreparedModel& model);

}  // namespace planish::cli
