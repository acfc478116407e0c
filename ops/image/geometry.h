// What the ops that sample a batch of images at other positions share.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "graph/op_def.h"

namespace planish::image {

// The dimensions of a batch of images.
struct Extent {
  static Extent Of(const Shape& shape) { return {shape[0], shape[1], shape[2], shape[3]}; }

  int64_t row_size() const { return width * channels; }

  int64_t batch;
  int64_t height;
  int64_t width;
  int64_t channels;
};

// Images of rank 4 that have pixels, whose coordinates a float32 can tell apart.
absl::Status CheckImages(const OpContext& op, int input, absl::string_view name);
// The output has `batch` images with input 0's channels, and the height and width that the static
// input `size_input` holds.
absl::Status SetSizedShape(OpContext& op, int64_t batch, int size_input, absl::string_view name);

// For an op on (images, size).
absl::Status ResizedShape(OpContext& op);
// For an op on (grads, original_image).
absl::Status OriginalShape(OpContext& op);

// Where along one axis the pixels of a resized image lie in the original.
struct ResizeAxis {
  // Reads the attributes `align_corners` and `half_pixel_centers`. An op may lack either.
  static ResizeAxis Of(const AttrMap& attrs, int64_t original, int64_t resized);

  float Position(int64_t index) const;
  int64_t Nearest(int64_t index) const;

  int64_t original;
  int64_t resized;
  float scale;
  bool aligns_corners;
  bool centers_pixels;
};

// A position between two pixels.
struct Blend {
  // Beyond an end of the axis, both are the pixel at that end.
  static Blend At(float position, int64_t size);

  int64_t lower;
  int64_t upper;
  float fraction;
};

std::vector<Blend> BlendsOf(const ResizeAxis& axis);

// Not std::lerp, which rounds otherwise than TensorFlow.
inline float Lerp(float from, float to, float fraction) { return from + (to - from) * fraction; }

}  // namespace planish::image
