// Register tiles and cache blocks for matrix products, convolutions among them.
#pragma once

#include "jit/schedule/schedule.h"

namespace planish::jit {

// The loads of a matrix product's body, as positions in LoopNest::exprs.
struct Factors {
  explicit Factors(const LoopNest& nest);

  int left;
  int right;
};

// A tile is a few rows by a few vectors of accumulators, which stay in registers for the whole
// depth. Each step loads one row of a panel of the right factor, and broadcasts one element of the
// left factor for each row, straight from where it lies.
Schedule ScheduleProduct(const LoopNest& nest, const Target& target, bool has_variable_sizes);

}  // namespace planish::jit
