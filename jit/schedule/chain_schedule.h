// Register tiles for a sum of chains: a matmul whose terms decode their own weights.
#pragma once

#include "jit/schedule/schedule.h"

namespace planish::jit {

// Vectors run along the last parallel loop. A tile has as many rows as the registers allow, since
// they share the decoding, and a task takes a few columns through all the rows that the cache
// holds.
Schedule ScheduleSumOfChains(const LoopNest& nest, const Target& target, bool has_variable_sizes);

// The access with the largest panels. The last parallel loop but one goes from panel to panel.
AccessId WordsOf(const LoopNest& nest);

}  // namespace planish::jit
