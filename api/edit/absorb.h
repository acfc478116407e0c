// Moves all of one model into another, under names of its own.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "graph/model.h"

namespace planish::edit {

// Copies the graphs, setup runs and assets of `guest`, but not its signatures. Returns the prefix
// that the names of its nodes and of its state now have.
absl::StatusOr<std::string> Absorb(const Model& guest, Model& host);

}  // namespace planish::edit
