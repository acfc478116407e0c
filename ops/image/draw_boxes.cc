// DrawBoundingBoxes: outlines, one pixel wide, on a copy of each image.

#include <algorithm>
#include <array>
#include <cmath>

#include "core/cancellation.h"
#include "core/status.h"
#include "ops/array/shape_rules.h"
#include "ops/image/register.h"
#include "ops/support/compute_as.h"
#include "ops/support/element_types.h"

namespace planish::image {
namespace {

using Color = std::array<float, 4>;

// Boxes take these in turn, unless the node has colours of its own.
constexpr std::array<Color, 10> kPalette = {{{1, 1, 0, 1},
                                             {0, 0, 1, 1},
                                             {1, 0, 0, 1},
                                             {0, 1, 0, 1},
                                             {0.5, 0, 0.5, 1},
                                             {0.5, 0.5, 0, 1},
                                             {0.5, 0, 0, 1},
                                             {0, 0, 0.5, 1},
                                             {0, 1, 1, 1},
                                             {1, 0, 1, 1}}};
constexpr float kWhite = 1;

absl::Status DrawShape(OpContext& op) {
  RETURN_IF_ERROR(array::CheckRank(op, 0, "images", 4));
  const Shape& images = op.input_shape(0);
  RETURN_IF_ERROR(array::CheckShape(op, 1, "boxes", {images[0], kUnknownDim, 4}));
  const int64_t channels = images[3];
  if (channels != kUnknownDim && channels != 1 && channels != 3 && channels != 4)
    return InvalidArgument("images must have 1, 3 or 4 channels, not ", channels);
  if (op.num_inputs() > 2) {
    RETURN_IF_ERROR(array::CheckRank(op, 2, "colors", 2));
    if (const int64_t given = op.input_shape(2)[1]; given != kUnknownDim && given < channels)
      return InvalidArgument("colors must have at least ", channels, " channels, not ", given);
  }
  return array::UnchangedShape(op);
}

const float* ColorOf(const KernelArgs& args, int64_t box) {
  if (args.inputs().size() > 2 && args.input(2).size() > 0) {
    const Shape& colors = args.input(2).shape();
    return args.input(2).data<float>() + box % colors[0] * colors[1];
  }
  return args.output().shape()[3] == 1 ? &kWhite : kPalette[box % kPalette.size()].data();
}

// Rounds towards zero. As on x86, what no integer holds counts as the most negative one.
int64_t PixelAt(float fraction, int64_t size) {
  const float pixel = fraction * static_cast<float>(size - 1);
  return std::abs(pixel) < 0x1p63F ? static_cast<int64_t>(pixel) : INT64_MIN;
}

// An edge outside the image is left out, and so is a box whose corners are in the wrong order.
void DrawBox(const float* corners, const float* color, const Shape& images, float* image) {
  const int64_t height = images[1];
  const int64_t width = images[2];
  const int64_t top = PixelAt(corners[0], height);
  const int64_t left = PixelAt(corners[1], width);
  const int64_t bottom = PixelAt(corners[2], height);
  const int64_t right = PixelAt(corners[3], width);
  if (top > bottom || left > right) return;
  const auto fill = [&](int64_t y0, int64_t y1, int64_t x0, int64_t x1) {
    for (int64_t y = std::max<int64_t>(y0, 0); y <= std::min(y1, height - 1); ++y) {
      for (int64_t x = std::max<int64_t>(x0, 0); x <= std::min(x1, width - 1); ++x)
        std::copy_n(color, images[3], image + (y * width + x) * images[3]);
    }
  };
  for (const int64_t y : {top, bottom}) fill(y, y, left, right);
  for (const int64_t x : {left, right}) fill(top, bottom, x, x);
}

absl::Status Draw(const KernelArgs& args) {
  Tensor& images = args.output();
  images.CopyFrom(args.input(0));
  if (images.size() == 0) return absl::OkStatus();
  const int64_t batch = images.shape()[0];
  const int64_t boxes = args.input(1).shape()[1];
  Poller poller;
  for (int64_t i = 0; i < batch; ++i) {
    for (int64_t box = 0; box < boxes; ++box) {
      poller.Advance(images.shape()[1] + images.shape()[2]);
      DrawBox(args.input(1).data<float>() + 4 * (i * boxes + box), ColorOf(args, box),
              images.shape(), images.mutable_data<float>() + i * (images.size() / batch));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Kernel> DrawKernel(const OpContext& op) {
  if (op.output_dtype() != DType::kFloat32) return NoKernelFor(op.output_dtype());
  return Kernel{Draw};
}

}  // namespace

void RegisterDrawOps(OpTable& ops) {
  for (const char* head : {"DrawBoundingBoxes(images: T, boxes: float32",
                           "DrawBoundingBoxesV2(images: T, boxes: float32, colors: float32"}) {
    ops.Add({.signature = absl::StrCat(head, ") -> (output: T) {T: type = float32}"),
             .shape = DrawShape,
             .kernel = ViaFloat32(DrawKernel)});
  }
}

}  // namespace planish::image
