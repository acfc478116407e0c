// Edits a copy of a model, and keeps its signatures, setup and assets right.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "api/edit/editor.h"

namespace planish::edit {

// The main graph of the copy. Its handles keep `ops`, the owner of the model's registry, alive.
absl::StatusOr<GraphRef> EditModel(const LoadedModel& loaded,
                                   std::shared_ptr<const OpRegistry> ops = nullptr);

// Wraps a model that was made from `original`, and drops what no longer holds for it.
LoadedModel DerivedFrom(const LoadedModel& original, Model model);

}  // namespace planish::edit
