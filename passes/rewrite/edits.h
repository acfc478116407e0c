// Small edits that several passes make.
#pragma once

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "graph/module.h"

namespace planish {

// Adds a node that takes over the work of `original`, and so its name and origins. It goes before
// `position`, or else before `original`. No use is moved.
absl::StatusOr<Node*> InsertStandIn(const OpRegistry& ops, Graph& graph, Node& original,
                                    absl::string_view op_name, absl::Span<Value* const> inputs,
                                    AttrMap attrs = {}, Node* position = nullptr);

// Replaces a node without outputs by a NoOp that waits for all that it did.
absl::Status ReplaceWithWait(const OpRegistry& ops, Graph& graph, Node& node);

// Drops the control inputs that `is_idle` selects. Returns their number.
int DropControlInputs(Node& node, absl::FunctionRef<bool(const Node&)> is_idle);

// The sources of the node's data and control edges, each once.
NodeList PredecessorsOf(const Node& node);

}  // namespace planish
