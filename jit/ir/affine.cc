#include "jit/ir/affine.h"

#include <cstdlib>

namespace planish::jit {
namespace {

// The coordinates of a row-major position.
Dims Delinearize(int64_t position, DimSpan dims) {
  Dims coordinates(dims.size());
  for (size_t axis = dims.size(); axis-- > 0;) {
    coordinates[axis] = axis == 0 ? position : position % dims[axis];
    position /= dims[axis];
  }
  return coordinates;
}

}  // namespace

std::optional<Affine> Compose(const Affine& index, const StridedView& view, DimSpan extents) {
  Affine result{view.offset, Dims(extents.size())};
  Dims lowest = Delinearize(index.offset, view.dims);
  Dims highest = lowest;
  for (int axis = 0; axis < view.rank(); ++axis) result.offset += lowest[axis] * view.strides[axis];

  for (size_t loop = 0; loop < extents.size(); ++loop) {
    const int64_t sign = index.strides[loop] < 0 ? -1 : 1;
    const Dims step = Delinearize(std::abs(index.strides[loop]), view.dims);
    for (int axis = 0; axis < view.rank(); ++axis) {
      result.strides[loop] += sign * step[axis] * view.strides[axis];
      (sign < 0 ? lowest : highest)[axis] += sign * step[axis] * (extents[loop] - 1);
    }
  }
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (lowest[axis] < 0 || highest[axis] >= view.dims[axis]) return std::nullopt;
  }
  return result;
}

std::optional<LoopSplit> FindSplit(const Affine& index, const StridedView& view, DimSpan extents) {
  int64_t boundary = 1;
  for (int axis = view.rank() - 1; axis > 0; --axis) {
    boundary *= view.dims[axis];
    for (int loop = 0; loop < std::ssize(extents); ++loop) {
      const int64_t stride = std::abs(index.strides[loop]);
      if (stride == 0 || boundary % stride != 0) continue;
      const int64_t steps = boundary / stride;
      if (steps > 1 && steps < extents[loop] && extents[loop] % steps == 0)
        return LoopSplit{loop, steps};
    }
  }
  return std::nullopt;
}

}  // namespace planish::jit
