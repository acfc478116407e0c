// The 16-bit floats as element types. They have no arithmetic: widen, compute, and round back.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "absl/status/statusor.h"
#include "core/dtype.h"
#include "core/tensor.h"

namespace planish {

struct Half {
  Half() = default;
  explicit Half(float x) : value(static_cast<_Float16>(x)) {}
  float Widened() const { return value; }

  _Float16 value;
};

// The upper half of a float32.
struct BFloat16 {
  BFloat16() = default;
  explicit BFloat16(float x) {
    const auto wide = std::bit_cast<uint32_t>(x);
    const uint32_t quieted = wide | 0x00400000;
    const uint32_t rounded_to_even = wide + 0x7fff + (wide >> 16 & 1);
    bits = (std::isnan(x) ? quieted : rounded_to_even) >> 16;
  }
  float Widened() const { return std::bit_cast<float>(uint32_t{bits} << 16); }

  uint16_t bits;
};

template <typename T>
constexpr bool kIs16BitFloat = std::is_same_v<T, Half> || std::is_same_v<T, BFloat16>;

template <>
inline constexpr DType kDTypeOf<Half> = DType::kFloat16;
template <>
inline constexpr DType kDTypeOf<BFloat16> = DType::kBFloat16;

inline constexpr TypeList<Half, BFloat16> kNarrowFloats;

inline bool Is16BitFloat(DType dtype) {
  return dtype == DType::kFloat16 || dtype == DType::kBFloat16;
}

inline bool Is8BitInteger(DType dtype) { return dtype == DType::kInt8 || dtype == DType::kUInt8; }

// Whether float32 holds each value of this smaller type: a 16-bit float, or an 8-bit integer.
inline bool WidensToFloat32(DType dtype) { return Is16BitFloat(dtype) || Is8BitInteger(dtype); }

// The same numbers in float32, for a tensor of such a type.
absl::StatusOr<Tensor> WidenToFloat32(const Tensor& narrow);

}  // namespace planish
