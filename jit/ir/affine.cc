#include "jit/ir/affine.h"

#include <tuple>

namespace planish::jit {
namespace {

// Coordinates that make up a row-major position. With free sizes they may be out of range.
SymDims Delinearize(SymInt position, const SymDims& dims) {
  SymDims coordinates(dims.size());
  for (size_t axis = dims.size(); axis-- > 1 && position != 0;)
    std::tie(position, coordinates[axis]) = DivMod(position, dims[axis]);
  if (!dims.empty()) coordinates[0] = position;
  return coordinates;
}

int64_t SignOf(const SymInt& stride) { return stride.typical() < 0 ? -1 : 1; }

}  // namespace

std::optional<SymAffine> Compose(const SymAffine& index, const SymView& view,
                                 const SymDims& extents) {
  SymAffine result{view.offset, SymDims(extents.size())};
  SymDims lowest = Delinearize(index.offset, view.dims);
  SymDims highest = lowest;
  for (int axis = 0; axis < view.rank(); ++axis) result.offset += lowest[axis] * view.strides[axis];

  for (size_t loop = 0; loop < extents.size(); ++loop) {
    const int64_t sign = SignOf(index.strides[loop]);
    const SymDims step = Delinearize(sign * index.strides[loop], view.dims);
    for (int axis = 0; axis < view.rank(); ++axis) {
      if (step[axis] == 0) continue;
      if (!AtMost(0, step[axis])) return std::nullopt;
      result.strides[loop] += sign * step[axis] * view.strides[axis];
      (sign < 0 ? lowest : highest)[axis] += sign * step[axis] * (extents[loop] - 1);
    }
  }
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (!AtMost(0, lowest[axis]) || !AtMost(highest[axis] + 1, view.dims[axis]))
      return std::nullopt;
  }
  return result;
}

std::optional<LoopSplit> FindSplit(const SymAffine& index, const SymView& view,
                                   const SymDims& extents) {
  SymInt boundary = 1;
  for (int axis = view.rank() - 1; axis > 0; --axis) {
    boundary *= view.dims[axis];
    for (int loop = 0; loop < std::ssize(extents); ++loop) {
      const SymInt& stride = index.strides[loop];
      const std::optional<SymInt> inner = ExactQuotient(boundary, SignOf(stride) * stride);
      if (!inner || *inner == 1) continue;
      const std::optional<SymInt> outer = ExactQuotient(extents[loop], *inner);
      if (outer && *outer != 1) return LoopSplit{loop, *inner, *outer};
    }
  }
  return std::nullopt;
}

}  // namespace planish::jit
