// A quantized tensor holds integer codes, spread evenly over a range of floats that travels beside
// it. TensorFlow converts in two ways that round differently, and each op here uses the same one.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "absl/status/status.h"
#include "ops/kernel.h"

namespace planish::quantized {

// The largest float32 that an int32 holds.
inline constexpr float kLargestCode = 0x1p31F - 128;
// Far enough out for any code, yet safe to do arithmetic on.
inline constexpr int64_t kFarSteps = int64_t{1} << 48;

// The integer type with the same bits; kUnknown for a type that is not quantized.
DType StorageOf(DType dtype);

template <typename Visitor>
bool VisitCodeType(DType dtype, Visitor visit) {
  return VisitType(TypeList<uint8_t, int8_t, uint16_t, int16_t, int32_t>{}, StorageOf(dtype),
                   visit);
}

// The codes of a quantized type.
struct Codes {
  static Codes Of(DType dtype);

  double steps() const { return static_cast<double>(highest - lowest); }

  int64_t lowest = 0;
  int64_t highest = 0;
};

struct Range {
  // From the scalars `first` and `first + 1`.
  static Range OfInputs(const KernelArgs& args, int first);
  // Writes the bounds to the kernel's last two outputs.
  void Write(const KernelArgs& args) const;

  float width() const { return max - min; }
  bool operator==(const Range&) const = default;

  float min;
  float max;
};

// Checks that inputs [first, end) are bounds of ranges, and makes the last two outputs scalars.
absl::Status RangeShapes(OpContext& op, int first, int end);
absl::Status CheckQuantized(DType dtype);
// The range must be more than a point.
absl::Status CheckRises(Range range);

// Truncates, but stays within T. NaN becomes T's lowest value.
template <typename T, typename Float>
T Saturated(Float x) {
  constexpr T kLowest = std::numeric_limits<T>::lowest();
  constexpr T kHighest = std::numeric_limits<T>::max();
  if (x >= static_cast<Float>(kHighest)) return kHighest;
  return x > static_cast<Float>(kLowest) ? static_cast<T>(x) : kLowest;
}

// TensorFlow widens a qint32 by way of float32, which drops the low bits of a large one.
inline int64_t ThroughFloat(int64_t code) { return static_cast<int64_t>(static_cast<float>(code)); }

// Converts one number at a time, mostly in float64.
struct PreciseScale {
  float ToFloat(int64_t code) const;
  int64_t ToUnclampedCode(float x) const;
  int64_t ToCode(float x) const {
    return std::clamp(ToUnclampedCode(x), codes.lowest, codes.highest);
  }

  Range range;
  Codes codes;
};

// These two convert whole tensors, in float32.

class Dequantizer {
 public:
  Dequantizer(Range range, Codes codes);
  float operator()(int32_t code) const { return offset_ + static_cast<float>(code) * step_; }

 private:
  float step_;
  float offset_;
};

class Quantizer {
 public:
  Quantizer(Range range, Codes codes);
  int32_t operator()(float x) const {
    return static_cast<int32_t>(
        std::min(highest_, std::max(lowest_, std::round(x * scale_) - offset_)));
  }

 private:
  float scale_;
  float lowest_;
  float highest_;
  float offset_;
};

}  // namespace planish::quantized
