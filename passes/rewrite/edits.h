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

// Drops the control inputs that `is_idle` selects. Returns their number.
int DropControlInputs(Node& node, absl::FunctionRef<bool(const Node&)> is_idle);

// The sources of the node's data and control edges, each once.
NodeList PredecessorsOf(const Node& node);

// How many nodes a pass may copy out of functions. A few functions that each call the next twice
// would otherwise fill the memory.
// `base` is the budget of the smallest module.
inline constexpr int64_t kBaseCopyBudget = int64_t{1} << 18;
int64_t CopyBudget(const Module& module, int64_t base = kBaseCopyBudget);

}  // namespace planish
