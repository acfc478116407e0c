// The one form that slices, transposes, broadcasts, tiles and reversals all take.
#pragma once

#include <cstdint>
#include <utility>

#include "core/shape.h"

namespace planish {

// Selects elements of a flat array: the one at `coordinates` within `dims` is
// flat[offset + sum(coordinates * strides)]. Strides may be zero or negative.
template <typename List, typename ListRef>
struct BasicView {
  using Int = List::value_type;

  List dims;
  List strides;
  Int offset = 0;

  // All of a dense array, in order.
  static BasicView Dense(ListRef dims);

  int rank() const { return static_cast<int>(dims.size()); }
  Int size() const;

  // Axis i of the result is axis `permutation[i]` of this view.
  BasicView Transposed(DimSpan permutation) const;
  // `count` elements along `axis`, from `begin` in steps of `step`.
  BasicView Sliced(int axis, const Int& begin, const Int& count, int64_t step = 1) const;
  // By NumPy's rule; `target` must allow it.
  BasicView BroadcastTo(ListRef target) const;
  // A view of the same elements in the same order, with as few axes as possible.
  BasicView Coalesced() const;

  // Whether it selects consecutive elements in order, from `offset`.
  bool IsContiguous() const;

  bool operator==(const BasicView& other) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const BasicView& view) {
    return H::combine(std::move(state), view.dims, view.strides, view.offset);
  }
};

using StridedView = BasicView<Dims, DimSpan>;
extern template struct BasicView<Dims, DimSpan>;

}  // namespace planish
