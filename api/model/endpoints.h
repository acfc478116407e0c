// A bare graph does not say what its inputs and outputs are, so these guess.
#pragma once

#include <string>
#include <vector>

#include "graph/model.h"

namespace planish {

// The placeholders, with and without a default.
std::vector<const Value*> LikelyInputs(const Graph& graph);
// The placeholders without a default.
std::vector<const Value*> RequiredInputs(const Graph& graph);
// The outputs of nodes that nothing uses, apart from those that only save, restore or train, and
// leftovers of control flow that a run could not fetch.
std::vector<const Value*> LikelyOutputs(const Graph& graph);

// Its key and its tensor are "node", or "node:port" if the node has several outputs.
Endpoint EndpointOf(const Value& value);

}  // namespace planish
