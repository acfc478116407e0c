// Follows the scalar variables of a loop that start from constants, trip by trip.
#pragma once

#include <optional>
#include <vector>

#include "graph/backend.h"
#include "graph/module.h"

namespace planish {

class LoopCounter {
 public:
  LoopCounter(const Module& module, const Node& loop, const NodeEvaluator& evaluator);

  // What the condition says before the next trip, if that is known.
  std::optional<bool> GoesOn() const;
  void Step() { variables_ = Run(body_); }

 private:
  // An unknown one has no value.
  using Scalars = std::vector<Tensor>;

  Scalars Run(const Graph& graph) const;

  const Module& module_;
  const Graph& condition_;
  const Graph& body_;
  const NodeEvaluator& evaluator_;
  Scalars variables_;
};

}  // namespace planish
