// The shapes that TensorFlow would report for a graph's tensors.
#pragma once

#include "absl/container/flat_hash_map.h"
#include "formats/load_model.h"

namespace planish::c {

using KnownShapes = absl::flat_hash_map<const Value*, Shape>;

// For each value of the main graph. Unlike a pass, it believes what the file declares.
KnownShapes FindKnownShapes(const LoadedModel& loaded);

}  // namespace planish::c
