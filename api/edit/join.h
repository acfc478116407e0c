// Puts one model in front of another.
#pragma once

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "frontends/load_model.h"

namespace planish::edit {

// For an input key of the second model, an output key of the first.
using Connections = std::map<std::string, std::string>;

// Joins the default signatures. The result has the second's other signatures too, unless they share
// an input that is now connected. Without `connections`, equal keys connect, or else the only
// output and the only input.
absl::StatusOr<LoadedModel> Join(const LoadedModel& first, const LoadedModel& second,
                                 Connections connections);

}  // namespace planish::edit
