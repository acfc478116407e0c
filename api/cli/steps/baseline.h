// What `impact --against` sets a model against.
#pragma once

#include "absl/status/statusor.h"
#include "api/cli/arguments/arguments.h"
#include "frontends/load_model.h"

namespace planish::cli {

struct Baseline {
  // With its pins.
  Model model;
  Settings settings;
};

// `model` is the one that the command measures, which the baseline is too unless another is named.
absl::StatusOr<Baseline> ChooseBaseline(const Arguments& arguments, const Model& model);

}  // namespace planish::cli
