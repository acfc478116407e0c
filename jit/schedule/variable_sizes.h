// Code that serves many shapes, by reading its extents and strides from a table.
//
// Tiles stay fixed, and so do strides of 0 and 1 and small ones along the vector loop. A model
// whose shapes keep changing soon has all the code that it needs.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "jit/schedule/schedule.h"

namespace planish::jit {

// The numbers of `code` that its table holds, in order. None if its sizes are fixed.
std::vector<const int64_t*> VariableSizes(const ScheduledNest& code);

// Equal for nests that can share their machine code.
std::string CodeKey(ScheduledNest code);

}  // namespace planish::jit
