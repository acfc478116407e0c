// What a user's own code adds to the built-in passes and ops.
#pragma once

#include <functional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/status.h"
#include "frontends/load_model.h"
#include "passes/pass.h"

namespace planish {

// Replaces the nodes of the user's ops by their decompositions.
using Expander = std::function<absl::Status(Module&)>;

struct Plugins {
  // For what a reader has just returned.
  absl::StatusOr<LoadedModel> Expand(absl::StatusOr<LoadedModel> loaded) const {
    if (loaded.ok() && expander) RETURN_IF_ERROR(expander(loaded->model.module));
    return loaded;
  }
  PipelineExtensions AddedTo(PipelineExtensions extensions) const {
    extensions.passes.insert(extensions.passes.end(), passes.begin(), passes.end());
    return extensions;
  }

  std::vector<Pass> passes;
  Expander expander;
};

}  // namespace planish
