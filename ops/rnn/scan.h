// Repeats a decomposition along time.
#pragma once

#include <optional>

#include "ops/decomposition/decomposition.h"

namespace planish {

// The step's inputs are one item of each sequence, then the states, then the invariants. Its first
// results are the next states. Every shape must be static.
struct Scan {
  // Each of the step's results, stacked along a new first axis.
  Terms Apply(Decomposer& d) const;

  // With time as their first axis.
  Terms sequences;
  Terms states;
  Terms invariants;
  Definition step;
  // All have the type of the first state.
  int results;
  bool is_backward = false;
  // An int64 scalar. If given, only that many steps run, and later results are 0.
  std::optional<Term> limit;
};

}  // namespace planish
