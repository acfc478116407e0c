// The one form that slices, transposes, broadcasts, tiles and reversals all take.
#pragma once

#include <cstdint>
#include <utility>

#include "core/shape.h"

namespace planish {

// Selects elements of a flat array: the one at `coordinates` within `dims` is
// flat[offset + sum(coordinates * strides)]. Strides may be zero or negative.
struct StridedView {
  Dims dims;
  Dims strides;
  int64_t offset = 0;

  // All of a dense array, in order.
  static StridedView Dense(DimSpan dims);

  int rank() const { return static_cast<int>(dims.size()); }
  int64_t size() const { return Product(dims); }

  // Axis i of the result is axis `permutation[i]` of this view.
  StridedView Transposed(DimSpan permutation) const;
  // `count` elements along `axis`, from `begin` in steps of `step`.
  StridedView Sliced(int axis, int64_t begin, int64_t count, int64_t step = 1) const;
  // By NumPy's rule; `target` must allow it.
  StridedView BroadcastTo(DimSpan target) const;
  // A view of the same elements in the same order, with as few axes as possible.
  StridedView Coalesced() const;

  // Whether it selects consecutive elements in order, from `offset`.
  bool IsContiguous() const;

  bool operator==(const StridedView& other) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const StridedView& view) {
    return H::combine(std::move(state), view.dims, view.strides, view.offset);
  }
};

}  // namespace planish
