#include "primitives/winograd.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace planish::prim {
namespace {

// The sides of a filter, of a square of outputs, and of the square of inputs that it reads.
constexpr int64_t kTaps = 3;
constexpr int64_t kSide = 2;
constexpr int64_t kSpan = kTaps + kSide - 1;

Matrix InputTransform() {
  return {kSpan, kSpan, {1, 0, -1, 0, 0, 1, 1, 0, 0, -1, 1, 0, 0, -1, 0, 1}};
}
Matrix FilterTransform() {
  return {kSpan, kTaps, {1, 0, 0, 0.5, 0.5, 0.5, 0.5, -0.5, 0.5, 0, 0, 1}};
}
Matrix OutputTransform() { return {kSide, kSpan, {1, 1, 1, 0, 0, 1, -1, 1}}; }

// Time is counted in floating-point operations of a matmul at full speed.
constexpr double kTimeToFetchWeight = 48;
constexpr double kTimeToTransformElement = 12;
// Less would not be worth the memory and the rounding.
constexpr double kMinSpeedUp = 1.2;
constexpr int64_t kMinChannels = 8;

// The transforms mix the taps of a window, so each input is rounded as if it met the largest one.
// Infinity would turn into NaN, and a huge value under a small tap would swallow the other
// terms. Activations that outgrow float16 are rare.
constexpr double kMaxInput = 0x1p16;
// Keeps the transforms' sums of such inputs from overflowing.
constexpr float kMaxWeight = 0x1p64F;
// The least weight that an output may give a tap, summed over channels, as a share of what it gives
// its strongest tap.
constexpr float kMinShareOfTap = 0x1p-10F;

int64_t OutputSize(DimSpan image, const Window& window, int axis) {
  return window.padding_before[axis] + image[axis + 1] + window.padding_after[axis] - kTaps + 1;
}

// Fetching the weights mostly overlaps with the arithmetic.
double MatMulTime(double rows, double weights) {
  const double arithmetic = 2 * rows * weights;
  const double fetching = kTimeToFetchWeight * weights;
  return std::max(arithmetic, fetching) + std::min(arithmetic, fetching) / 4;
}

bool Pays(DimSpan image, DimSpan filter, const Window& window, Precision precision) {
  // The transforms magnify rounding errors, for which the narrowest types have no bits to spare.
  if (precision > Precision::kInt16) return false;
  const Dims ones = {1, 1};
  if (window.sizes != Dims{kTaps, kTaps} || window.strides != ones || window.dilations != ones ||
      filter[2] != image[3] || std::min(filter[2], filter[3]) < kMinChannels) {
    return false;
  }
  const auto squares = [&](int64_t side) {
    return static_cast<double>(Product({image[0], CeilDiv(OutputSize(image, window, 0), side),
                                        CeilDiv(OutputSize(image, window, 1), side)}));
  };
  const double direct = MatMulTime(squares(1), static_cast<double>(Product(filter)));
  const double matmuls =
      MatMulTime(squares(kSide), static_cast<double>(kSpan * kSpan * filter[2] * filter[3]));
  const double transforms = kTimeToTransformElement * squares(kSide) *
                            static_cast<double>(kSpan * kSpan * (filter[2] + filter[3]));
  const auto rate = static_cast<double>(ElementsInWord(precision));
  return kMinSpeedUp * (matmuls + rate * transforms) < direct;
}

// A zero beside other taps masks an input, which must then leave no trace, not even by rounding.
bool MasksInputs(absl::Span<const float> weights) {
  const size_t pairs = weights.size() / (kTaps * kTaps);
  // Each pair of a channel and an output must have zeros at all its taps or at none.
  bool is_mixed = false;
  for (size_t i = pairs; i < weights.size(); ++i) {
    is_mixed |= (weights[i] == 0) != (weights[i - pairs] == 0);
  }
  return is_mixed;
}

bool HasTapsOfLikeSize(absl::Span<const float> weights, int64_t outputs) {
  const int64_t rows = std::ssize(weights) / outputs;
  std::vector<float> sums(kTaps * kTaps * outputs);
  for (int64_t row = 0; row < rows; ++row) {
    float* tap = &sums[row / (rows / (kTaps * kTaps)) * outputs];
    for (int64_t i = 0; i < outputs; ++i) tap[i] += std::abs(weights[row * outputs + i]);
  }
  std::vector<float> largest(outputs);
  for (int64_t i = 0; i < std::ssize(sums); ++i) {
    largest[i % outputs] = std::max(largest[i % outputs], sums[i]);
  }
  for (int64_t i = 0; i < std::ssize(sums); ++i) {
    if (!(sums[i] <= kMaxWeight && sums[i] >= kMinShareOfTap * largest[i % outputs])) return false;
  }
  return true;
}

// The direct sum counts exactly up to 2^24, and the transforms need several of those bits.
bool IsWhole(absl::Span<const float> weights) {
  return std::ranges::all_of(weights, [](float weight) { return weight == std::trunc(weight); });
}

}  // namespace

std::optional<Array> ConvolveByWinograd(Builder& b, const Array& image, const Array& filter,
                                        const Tensor& weights, const Window& window,
                                        Precision precision) {
  const absl::Span<const float> values = weights.values<float>();
  if (!Pays(image.shape(), filter.shape(), window, precision) || IsWhole(values) ||
      MasksInputs(values) || !HasTapsOfLikeSize(values, filter.shape()[3])) {
    return std::nullopt;
  }
  const Dims size = {OutputSize(image.shape(), window, 0), OutputSize(image.shape(), window, 1)};
  const SymDims whole = {image.dims[0], RoundUp(size[0], kSide), RoundUp(size[1], kSide),
                         filter.dims[3]};
  const Array zero = b.Scalar(image.dtype, 0);
  const Array padded = b.Pad(image, {0, window.padding_before[0], window.padding_before[1], 0},
                             {0, window.padding_after[0] + RoundUp(size[0], kSide) - size[0],
                              window.padding_after[1] + RoundUp(size[1], kSide) - size[1], 0},
                             zero);
  // A NaN may pass, since it reaches just the windows that hold it.
  const Array is_huge = b.Binary(Opcode::kLess, kMaxInput, b.Unary(Opcode::kAbs, padded));
  b.GuardFastAlgorithm(b.Unary(Opcode::kNot, is_huge));

  // Each row of squares stays together, so that a strip of the image can go through all three
  // steps.
  const Window squares = {{kSpan, kSpan}, {kSide, kSide}, window.dilations, {0, 0}, {0, 0}};
  const Array patches = b.Transpose(b.Patches(padded, squares, zero), {0, 1, 3, 4, 2, 5});
  const Array products = b.MatMul(b.Transform(patches, InputTransform(), 2),
                                  b.Transform(filter, FilterTransform(), 0));
  const Array results =
      b.Transpose(b.Transform(products, OutputTransform(), 2), {0, 1, 2, 4, 3, 5});
  return b.View(results, SymView::Dense(whole).Sliced(1, 0, size[0]).Sliced(2, 0, size[1]));
}

}  // namespace planish::prim
