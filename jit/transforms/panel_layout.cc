#include "jit/transforms/panel_layout.h"

#include <algorithm>
#include <cstring>

#include "core/strided_copy.h"
#include "core/weight_file.h"

namespace planish::jit {
namespace {

// The pages of the source are dropped this often, so that a large table is never in memory twice.
constexpr int64_t kBytesBetweenDrops = int64_t{32} << 20;

}  // namespace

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
  const int64_t panels_between_drops =
      CeilDiv(panel_count(), packed.byte_size() / kBytesBetweenDrops + 1);
  for (int64_t panel = 0; panel < panel_count(); ++panel) {
    if (panel > 0 && panel % panels_between_drops == 0) DropPages(weights);
    const int64_t first_column = std::min(panel * width, columns() - width);
    to.offset = panel * panel_size();
    StridedCopy(source.Sliced(column_axis, first_column, width), to).Run(weights, packed);
  }
}

}  // namespace planish::jit
