// What lowerings compute with.
#pragma once

#include <optional>
#include <utility>

#include "primitives/program.h"

namespace planish::prim {

// A result under a shape. Programs hold flat arrays, so reshaping one costs nothing.
struct Array {
  Id id = 0;
  DType dtype = DType::kUnknown;
  SymDims dims;

  int rank() const { return static_cast<int>(dims.size()); }
  SymInt size() const { return dims.product(); }
  // For a lowering whose sizes are never free.
  Dims shape() const { return dims.typical(); }
};

// For each result of a matmul, an int32 count of terms after which its sum may stop.
using TermLimits = std::optional<Array>;

// By NumPy's rule.
inline SymDims BroadcastDims(SymDims a, SymDims b) {
  if (a.size() < b.size()) std::swap(a, b);
  for (size_t i = 0; i < b.size(); ++i) {
    if (b[i] != 1) a[a.size() - b.size() + i] = b[i];
  }
  return a;
}

// A window that slides over the spatial axes of [batch, spatial..., channels]. One entry an axis.
struct Window {
  Dims sizes;
  Dims strides;
  Dims dilations;
  Dims padding_before;
  Dims padding_after;
};

}  // namespace planish::prim
