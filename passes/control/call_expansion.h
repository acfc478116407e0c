// Replaces one call with a copy of its function's body.
#pragma once

#include "absl/status/status.h"
#include "graph/call_graph.h"
#include "graph/module.h"
#include "passes/analysis/dependences.h"

namespace planish {

// A call is a barrier on both sides, and this keeps as much of that as can be observed:
//
// - The body waits for the call's control inputs, and is dead or in a loop frame if the call was.
// - Effects behind the arguments come before the body's.
// - Whoever used the call waits for all those effects, and for the function's control results.
//
// An argument or result that has no effect behind it and that nothing reads is left dead. The body
// must hold no TensorFlow 1 control flow. `call` is erased, and `dependences` learns the new nodes.
// Returns the copies, in order.
absl::StatusOr<std::vector<Node*>> ExpandCall(const OpRegistry& ops, Graph& graph, Node& call,
                                              const Function& callee, const CallGraph& calls,
                                              Dependences& dependences);

}  // namespace planish
