// Lets a rule see a value that folding has not come to yet, or that it must not fold.
#pragma once

#include <optional>

#include "passes/rewrite/rewriter.h"

namespace planish {

// A tensor of any shape, in the place of a value.
struct Probe {
  const Value* value = nullptr;
  Tensor tensor;
};

// The elements of `value`, if a few nodes compute them from constants and the probe. The rule may
// skip those nodes.
std::optional<Tensor> EvaluateAhead(const Value* value, Rewrite& rewrite, const Probe& probe = {});

}  // namespace planish
