#include "primitives/widening.h"

#include <algorithm>
#include <limits>
#include <vector>

namespace planish::prim {
namespace {

constexpr int64_t kMaxOutputs = 8;
constexpr int64_t kWideOutputs = 32;
// How many times slower than a wide matmul a narrow one is: by its outputs, and at worst.
constexpr double kSlowdownOfOneOutput = 27;
constexpr double kMaxSlowdown = 6.5;
// The slowdown is half as much with 256-bit vectors.
constexpr double kMinSpeedUp = 1.8;
constexpr int64_t kMaxWideWeights = 1 << 18;

}  // namespace

std::optional<Array> ConvolveWidened(Builder& b, const Array& image, const Tensor& weights,
                                     DimSpan filter, const Window& window) {
  const int axis = static_cast<int>(window.sizes.size()) - 1;
  const int64_t taps = window.sizes[axis];
  const int64_t stride = window.strides[axis];
  const int64_t channels = image.shape().back();
  const int64_t outputs = filter.back();
  if (outputs > kMaxOutputs || filter[axis + 1] != channels || window.dilations[axis] != 1) {
    return std::nullopt;
  }
  const int64_t copies = kWideOutputs / outputs;
  const int64_t slack =
      window.padding_before[axis] + image.shape()[axis + 1] + window.padding_after[axis] - taps;
  const int64_t positions = slack / stride + 1;
  if (positions < copies) return std::nullopt;

  Window wide = window;
  wide.sizes[axis] += (copies - 1) * stride;
  wide.strides[axis] *= copies;
  wide.padding_after[axis] += (RoundUp(positions, copies) - positions) * stride;
  Dims wide_filter = wide.sizes;
  wide_filter.insert(wide_filter.end(), {channels, copies * outputs});
  const double waste = static_cast<double>(wide.sizes[axis]) / taps *
                       static_cast<double>(RoundUp(positions, copies)) / positions;
  if (kMinSpeedUp * waste > std::min(kSlowdownOfOneOutput / outputs, kMaxSlowdown) ||
      Product(wide_filter) > kMaxWideWeights) {
    return std::nullopt;
  }

  std::vector<float> shifted(Product(wide_filter));
  for (int64_t row = 0; row < weights.size() / outputs; ++row) {
    const int64_t line = row / (taps * channels);
    for (int64_t copy = 0; copy < copies; ++copy) {
      const int64_t wide_row =
          (line * wide.sizes[axis] + copy * stride) * channels + row % (taps * channels);
      std::copy_n(weights.data<float>() + row * outputs, outputs,
                  &shifted[(wide_row * copies + copy) * outputs]);
    }
  }
  // The zeros around a window cancel any finite value exactly.
  b.GuardFastAlgorithm(b.Binary(Opcode::kLessEqual, b.Unary(Opcode::kAbs, image),
                                std::numeric_limits<float>::max()));
  const Array result =
      b.Conv(image, b.Constant(Tensor::Of<float>(Shape(wide_filter), shifted)), wide);
  SymDims dims = result.dims;
  dims[axis + 1] *= copies;
  dims.back() = outputs;
  return b.View(result, SymView::Dense(dims).Sliced(axis + 1, 0, positions));
}

}  // namespace planish::prim
