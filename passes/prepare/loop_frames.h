// Finds the loop frames of a TensorFlow 1 graph.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/graph.h"

namespace planish {

// The nodes that make one loop, in the graph's order.
struct LoopFrame {
  std::string name;
  std::vector<Node*> enters;
  // The Merge of each loop variable, which reads one Enter and one NextIteration.
  std::vector<Node*> headers;
  Node* loop_cond = nullptr;
  // The Switch nodes that LoopCond steers.
  std::vector<Node*> switches;
  std::vector<Node*> exits;
};

// Inner frames come before those around them. Fails unless each node is in one frame, the results
// are in none, and each frame has the parts above.
absl::StatusOr<std::vector<LoopFrame>> FindLoopFrames(const Graph& graph);

// A header's two inputs.
Node* EnterOf(const Node& header);
Node* NextIterationOf(const Node& header);

}  // namespace planish
