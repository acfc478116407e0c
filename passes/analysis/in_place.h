// Which nodes can work in an input's memory, and the order of nodes that lets them.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "graph/graph.h"

namespace planish {

// How a node's one output can take over the memory of an input. Its kernel skips the copy of that
// input if it finds both at one address.
struct InPlace {
  enum class Kind {
    kNever,
    // The output is the input, with some elements replaced.
    kOverwrite,
    // The output starts with the input, if the shapes are as IsPrefix asks.
    kAppend,
  };

  Kind kind = Kind::kNever;
  int input = 0;
};

InPlace InPlaceOf(const Node& node);

// The value that `value` is a view of, or else itself.
const Value* Backing(const Value* value);

// Whether a tensor is plain data, and not known to be so small that a copy costs less.
bool IsWorthReusing(const TensorType& type);

// Whether the first part of a concatenation lies in one piece at the start of the whole.
bool IsPrefix(const Shape& part, const Shape& whole);

// The graph's order, with two changes where the edges allow them. The readers of a tensor or list
// go before the node that overwrites it. An updated value is stored back in its variable at once.
struct InPlaceOrder {
  std::vector<Node*> nodes;
  // For a node that overwrites memory, the earlier ones that read it.
  absl::flat_hash_map<const Node*, NodeList> anti_dependences;
};

InPlaceOrder OrderForInPlace(const Graph& graph);

}  // namespace planish
