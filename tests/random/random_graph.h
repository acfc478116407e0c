// Seeded random graphs with something in them for every pass and every kind of fusion.
#pragma once

#include <string>
#include <vector>

#include "graph/model.h"

namespace planish::random_graphs {

using Feeds = std::vector<std::pair<std::string, Tensor>>;

struct Fetch {
  std::string name;
  // It comes from arithmetic on small integers, which no order of evaluation can change.
  bool is_exact;
};

struct RandomGraph {
  Model model;
  std::vector<Fetch> fetches;
  // With these, values stay near 1, and only exact ones reach a discontinuous op, so rounding
  // errors stay small.
  Feeds feeds;
  // These promise no such thing. The first have NaN, infinities, -0 and denormals. The second have
  // other sizes wherever the graph leaves them open, which it may refuse.
  Feeds special_feeds;
  Feeds resized_feeds;
  // It has such values among its constants too, so only strict math must agree on it.
  bool has_special_constants = false;
};

RandomGraph MakeRandomGraph(uint32_t seed, int steps);
// One that leaves most of its feeds' dimensions open, and has no control flow.
RandomGraph MakeOpenGraph(uint32_t seed, int steps);

}  // namespace planish::random_graphs
