// Element positions as linear functions of loop counters.
#pragma once

#include <cstdint>
#include <optional>

#include "core/shape.h"
#include "core/sym_view.h"

namespace planish::jit {

// offset + sum(strides[loop] * counter[loop])
struct Affine {
  int64_t offset = 0;
  Dims strides;  // One a loop.

  bool operator==(const Affine& other) const = default;
};

// The same, where sizes may be free.
struct SymAffine {
  SymInt offset;
  SymDims strides;

  bool operator==(const SymAffine& other) const = default;
};

// Where element `index` of `view` lies in the view's source, as counters run over `extents`.
// Nothing if that is not evidently linear: if adding counters can carry from one of the view's axes
// into the next.
std::optional<SymAffine> Compose(const SymAffine& index, const SymView& view,
                                 const SymDims& extents);

// A loop to be replaced by two, the inner of which has `inner_extent` steps.
struct LoopSplit {
  int loop;
  SymInt inner_extent;
  SymInt outer_extent;
};

// A split that removes a carry, by making a loop end where one of the view's axes does.
std::optional<LoopSplit> FindSplit(const SymAffine& index, const SymView& view,
                                   const SymDims& extents);

}  // namespace planish::jit
