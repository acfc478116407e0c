// Copies one module into another.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "graph/module.h"

namespace planish {

struct Prefixes {
  // For the main graph's nodes.
  std::string node;
  // For all that the two modules might otherwise share: functions, state and loop frames. It is
  // joined by a slash, or an underscore. No name of the host may start so.
  std::string stem;
};

// `base`, with a number if some name in the module starts so.
std::string FreeStem(const Module& host, const std::string& base);

// Returns the copy of each node of the guest's main graph.
absl::StatusOr<NodeMap<Node*>> AppendModule(const Module& guest, const Prefixes& prefixes,
                                            Module& host);

}  // namespace planish
