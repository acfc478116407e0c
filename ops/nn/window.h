// The geometry that convolution and pooling share, for any number of spatial axes.
#pragma once

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/thread_pool.h"
#include "graph/attr.h"
#include "ops/nn/data_format.h"
#include "primitives/builder.h"

namespace planish {

// Checks a list with one positive entry an axis, which must be 1 for the batch and the channels.
// Returns the entries of the spatial axes.
absl::StatusOr<Dims> SpatialEntries(absl::string_view name, DimSpan values,
                                    const DataFormat& format);

// What one tap of the window sees from `count` consecutive output positions. Positions and pixels
// are numbered through [batch, spatial...], and taps through the window.
struct TapRun {
  static constexpr int64_t kPadding = -1;

  int64_t position;
  int64_t count;
  int64_t tap;
  // The first input pixel, or kPadding if all lie outside. The rest are `pixel_step` apart.
  int64_t pixel;
  int64_t pixel_step;
};

// A window placed on an image. In a shape rule, whatever follows from an unknown size is unknown.
struct WindowGeometry {
  // `window` needs its sizes, strides and dilations; the padding comes from the attributes.
  static absl::StatusOr<WindowGeometry> Place(const AttrMap& attrs, const DataFormat& format,
                                              const Shape& image, prim::Window window);

  int64_t positions() const { return Product({batch, Product(output)}); }
  int64_t pixels() const { return Product({batch, Product(input)}); }
  int64_t taps() const { return Product(window.sizes); }
  bool has_padding() const;

  // Covers every tap of the positions in [begin, end). A position meets its taps in order.
  void ForEachTapRun(int64_t begin, int64_t end,
                     absl::FunctionRef<void(const TapRun&)> visit) const;

  // As ForEachTapRun, for a `visit` that writes to pixels. It skips the padding, and no two threads
  // meet the same pixel. The order in which a pixel is visited does not depend on their number.
  void ScatterTapRuns(int64_t begin, int64_t end, double cost_of_tap, ThreadPool& pool,
                      absl::FunctionRef<void(const TapRun&)> visit) const;

  // Lowerings pad the image, which kernels don't, so they refuse when that is out of proportion.
  void RefuseVastPadding(prim::Builder& builder) const;

  DataFormat format;
  prim::Window window;
  int64_t batch = 0;
  int64_t channels = 0;
  // The spatial sizes.
  Dims input;
  Dims output;
};

}  // namespace planish
