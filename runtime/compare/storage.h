// The C++ type that stores the elements of each plain dtype.
#pragma once

#include <bit>
#include <cmath>
#include <complex>
#include <cstdint>

#include "core/dtype.h"

namespace planish {

// The upper half of a float32.
struct BFloat16 {
  BFloat16() = default;
  explicit BFloat16(float value) {
    const auto wide = std::bit_cast<uint32_t>(value);
    const uint32_t rounded_to_even = wide + 0x7FFF + (wide >> 16 & 1);
    bits = std::isnan(value) ? 0x7FC0 : rounded_to_even >> 16;
  }

  uint16_t bits;
};

template <typename T>
constexpr bool kIsComplex = requires(T value) { value.imag(); };

// An element's exact value, in a type that C++ has arithmetic for.
template <typename T>
T Widen(T element) {
  return element;
}
inline float Widen(_Float16 element) { return element; }
inline float Widen(BFloat16 element) { return std::bit_cast<float>(uint32_t{element.bits} << 16); }

// Calls `visit(T{})` with the type that stores a plain dtype's elements.
template <typename Visitor>
void VisitStorage(DType dtype, Visitor visit) {
  switch (dtype) {
    case DType::kFloat16:
      return visit(_Float16{});
    case DType::kBFloat16:
      return visit(BFloat16{});
    case DType::kComplex64:
      return visit(std::complex<float>{});
    case DType::kComplex128:
      return visit(std::complex<double>{});
    case DType::kQInt8:
      return visit(int8_t{});
    case DType::kQUInt8:
      return visit(uint8_t{});
    case DType::kQInt16:
      return visit(int16_t{});
    case DType::kQUInt16:
      return visit(uint16_t{});
    case DType::kQInt32:
      return visit(int32_t{});
    default:
      VisitType(NativeTypes{}, dtype, visit);
  }
}

}  // namespace planish
