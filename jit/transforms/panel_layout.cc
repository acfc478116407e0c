#include "jit/transforms/panel_layout.h"

#include <algorithm>
#include <cstring>

#include "core/strided_copy.h"

namespace planish::jit {

int64_t PanelLayout::panel_size() const {
  return Product(DimSpan(source.dims).first(source.rank() - 1).subspan(batch_axes)) * padded_width;
}

int64_t PanelLayout::size() const {
  return Product(DimSpan(source.dims).first(batch_axes)) * panel_count() * panel_size();
}

Dims PanelLayout::Strides() const {
  Dims dims = source.dims;
  dims.back() = padded_width;
  Dims strides = DenseStrides(dims);
  for (int axis = 0; axis < batch_axes; ++axis) strides[axis] *= panel_count();
  return strides;
}

void PanelLayout::Pack(const Tensor& weights, Tensor& packed) const {
  if (padded_width != width) std::memset(packed.mutable_raw(), 0, packed.byte_size());
  const int column_axis = source.rank() - 1;
  StridedView to{source.dims, Strides()};
  to.dims.back() = width;
  for (int64_t panel = 0; panel < panel_count(); ++panel) {
    const int64_t first_column = std::min(panel * width, columns() - width);
    to.offset = panel * panel_size();
    StridedCopy(source.Sliced(column_axis, first_column, width), to).Run(weights, packed);
  }
}

}  // namespace planish::jit
