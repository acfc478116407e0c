// A module as boxes and arrows, under the user's names.
#pragma once

#include <string>
#include <vector>

#include "graph/module.h"

namespace planish {

struct Drawing {
  struct Box {
    std::string name;
    std::string op;
    // The outputs' types.
    std::string types;
    // Empty for the main graph.
    std::string function;
    // Empty outside a cluster.
    std::string cluster;
    // Positions of other boxes.
    std::vector<int> inputs;
    std::vector<int> control_inputs;
  };

  // A cluster's nodes stand in its place.
  explicit Drawing(const Module& module);

  // For Graphviz.
  std::string ToDot() const;

  std::vector<Box> boxes;
};

}  // namespace planish
