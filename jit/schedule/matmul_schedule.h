// Register tiles and cache blocks for matmuls, convolutions among them.
#pragma once

#include "jit/schedule/schedule.h"

namespace planish::jit {

// A tile is a few rows by a few vectors of accumulators, which stay in registers for all of K.
// Each step loads one row of a panel of the RHS, and broadcasts one element of the LHS for each
// row, straight from where it lies.
//
// The panels of large weights are as wide for any number of rows, so that all shapes share them. A
// tile of few rows reads several at once.
Schedule ScheduleMatMul(const LoopNest& nest, absl::Span<const Buffer> buffers,
                        const Target& target, bool has_variable_sizes);

}  // namespace planish::jit
