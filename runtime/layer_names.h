// The names by which options give single layers a precision.
#pragma once

#include <string>

#include "absl/container/flat_hash_set.h"
#include "graph/module.h"

namespace planish {

// A name is the node's origin, with the calls that led to it up to the nearest loop or branch.
// Whether that is unrolled or folded depends on the shapes, and a name must not.
class LayerNames {
 public:
  // `original` is the module before any pass.
  explicit LayerNames(const Module& original);

  // "outer_call/inner_call/matmul"
  std::string Of(const Node& node) const;

 private:
  absl::flat_hash_set<std::string> calls_;
};

}  // namespace planish
