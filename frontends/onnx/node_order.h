// Writers should list a graph's nodes in an order in which they can run. Not all do.
#pragma once

#include <vector>

#include "formats/onnx/model.h"

namespace planish::onnx {

// Each after those that it or its subgraphs read, unless they form a cycle.
std::vector<const Node*> InOrder(const Graph& graph);

}  // namespace planish::onnx
