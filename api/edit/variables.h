// Changes the values that a model's variables start with.
#pragma once

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "frontends/load_model.h"

namespace planish::edit {

// The keys are those of RestoredVariables. A value is copied, and converted to its variable's
// dtype.
absl::StatusOr<LoadedModel> WithVariables(const LoadedModel& loaded,
                                          const std::map<std::string, Tensor>& values);

}  // namespace planish::edit
