// The part of a model that running it can touch.
#pragma once

#include <vector>

#include "graph/model.h"
#include "graph/selection.h"

namespace planish {

// The selection that feeds all of a signature's inputs, fetches its outputs and runs its targets.
Selection SelectionOf(const EntryPoint& signature);
// One for each signature and each setup run.
std::vector<Selection> SelectionsOf(const Model& model);

// The operations that any of the selections needs, in the main graph and in the functions that
// they call, each once. Names that the graph lacks are ignored.
std::vector<const Node*> NeededNodes(const Module& module,
                                     const std::vector<Selection>& selections);

}  // namespace planish
