// Finds the outputs that are merely inputs handed on, through functions too.
#pragma once

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "graph/call_graph.h"

namespace planish {

// The functions whose results are the outputs of a call, a conditional or a loop.
std::vector<std::string> ProducingBodiesOf(const Node& node);

// Whether each output is, in TensorFlow, the very memory of its input, and shows writes to that.
bool SharesBuffer(const Node& node);

class PassThroughs {
 public:
  static constexpr int kComputed = -1;
  // For each output or result: the index of an input or parameter, or kComputed.
  using Sources = absl::InlinedVector<int, 4>;

  // Nothing is known of recursive functions, or of those that are added later.
  PassThroughs(const Module& module, const CallGraph& calls);

  Sources Of(const Node& node) const;
  Sources OfFunction(const std::string& name) const;

 private:
  Sources Summarize(const Graph& body) const;

  const Module& module_;
  absl::flat_hash_map<std::string, Sources> functions_;
};

}  // namespace planish
