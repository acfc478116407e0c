// The shapes that TensorFlow would report for a graph's tensors.
#pragma once

#include "absl/container/flat_hash_map.h"
#include "frontends/load_model.h"

namespace planish::c {

using KnownShapes = absl::flat_hash_map<const Value*, Shape>;

// What the file says of its main graph's outputs. Unlike a pass, the C API believes it.
OutputShapes DeclaredShapes(const LoadedModel& loaded);

// Adds the node's outputs, given those of the nodes before it.
void AddKnownShapes(const Node& node, absl::Span<const Shape> declared, KnownShapes& known);

}  // namespace planish::c
