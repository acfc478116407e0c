// Weights in panels: strips of their columns, each of which lies in the order that a tile reads it.
#pragma once

#include <cstdint>

#include "core/strided_view.h"
#include "core/tensor.h"

namespace planish::jit {

// [batch..., panel, steps of K..., column in the panel]. Where the width does not divide the
// columns, the last panel is moved back to end where they do.
struct PanelLayout {
  int64_t columns() const { return source.dims.back(); }
  int64_t panel_count() const { return CeilDiv(columns(), width); }
  // The elements of one panel, and of all.
  int64_t panel_size() const;
  int64_t size() const;
  // Where the first panels have the elements of `source`.
  Dims Strides() const;

  // `packed` has the dtype of the weights, and size() elements.
  void Pack(const Tensor& weights, Tensor& packed) const;

  bool operator==(const PanelLayout& other) const = default;

  // [batch..., steps of K..., column]
  StridedView source;
  int batch_axes = 0;
  int64_t width = 0;
  // With zeros, to whole vectors.
  int64_t padded_width = 0;
};

}  // namespace planish::jit
