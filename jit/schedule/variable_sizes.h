// Code that serves many shapes, by reading its extents and strides from a table.
//
// Tiles stay fixed, and so do strides of 0 and 1 and small ones along the vector loop. A model
// whose shapes keep changing soon has all the code that it needs.
#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "jit/schedule/schedule.h"

namespace planish::jit {

// A number that the code reads from its table.
struct VariableSize {
  int slot;
};

// An extent, a stride or an offset, as the code knows it.
using Size = std::variant<int64_t, VariableSize>;
using Sizes = absl::InlinedVector<Size, 5>;

struct AccessSizes {
  Size tile_stride;
  Size offset;
  Sizes strides;
  // The first access that differs from it at most in its offset. They share a pointer.
  AccessId leader = 0;
};

// Decides which of a nest's numbers are variables. Without variable sizes only the free ones are.
struct NestSizes {
  explicit NestSizes(const ScheduledNest& code);

  // By loop.
  Sizes extents;
  Sizes blocks;
  // By AccessId.
  std::vector<AccessSizes> accesses;
  // The variables' values in this nest, by slot.
  SymDims table;
};

}  // namespace planish::jit
