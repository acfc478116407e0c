// Groups nodes of the main graph without making a cycle, and moves each group into a function.
#pragma once

#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "passes/pass.h"

namespace planish {

// The nodes of one group, in the graph's order.
using Members = std::vector<Node*>;

enum class Grouping {
  kConnected,
  // All that can run as one step, connected or not.
  kWidest,
};

bool IsAssert(const Node& node);

// Groups the nodes that `check` accepts, except those with a ban on compiling, or an effect other
// than an Assert's. Tells `refuse` of each other node but constants.
std::vector<Members> Partition(const Module& module, Grouping grouping, size_t max_members,
                               absl::FunctionRef<absl::Status(const Node&)> check,
                               absl::FunctionRef<void(const Node&, absl::string_view)> refuse);

// Replaces each group with a call by `op`, of a function whose name starts with `prefix`. Returns
// the calls.
absl::StatusOr<NodeList> Outline(Module& module, const std::vector<Members>& groups,
                                 absl::string_view op, absl::string_view prefix);

}  // namespace planish
