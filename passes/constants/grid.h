// Finds the evenly spaced levels that 8-bit quantization has left floats on.
#pragma once

#include <cmath>
#include <optional>

#include "passes/rewrite/rewriter.h"

namespace planish {

// The multiples of a step from `lowest` to `highest`: at most 256, and among them 0.
struct Grid {
  int LevelOf(float x) const { return static_cast<int>(std::rint(x / step)); }

  double step;
  int lowest;
  int highest;
};

// The coarsest grid that holds all the numbers, to within their rounding.
std::optional<Grid> FindGrid(absl::Span<const float> numbers);

// The grid of a float32 value that is fake-quantized over a constant range, and perhaps moved,
// rectified or pooled since. NaN may lie beside it, and what MaxPool makes of that.
std::optional<Grid> GridOfActivation(const Value* value, Rewrite& rewrite);

}  // namespace planish
