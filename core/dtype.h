// Element types.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>

#include "absl/strings/string_view.h"

namespace planish {

// The numbers are TensorFlow's, so a type that is not listed still survives import and export.
enum class DType : int {
  kUnknown = 0,
  kFloat32 = 1,
  kFloat64 = 2,
  kInt32 = 3,
  kUInt8 = 4,
  kInt16 = 5,
  kInt8 = 6,
  kString = 7,
  kComplex64 = 8,
  kInt64 = 9,
  kBool = 10,
  kQInt8 = 11,
  kQUInt8 = 12,
  kQInt32 = 13,
  kBFloat16 = 14,
  kQInt16 = 15,
  kQUInt16 = 16,
  kUInt16 = 17,
  kComplex128 = 18,
  kFloat16 = 19,
  kResource = 20,
  kVariant = 21,
  kUInt32 = 22,
  kUInt64 = 23,
};

// An element of a resource or variant tensor; core/object.h has more.
class Object;
using ObjectRef = std::shared_ptr<Object>;
inline bool IsHandle(DType dtype) { return dtype == DType::kResource || dtype == DType::kVariant; }

// As NumPy and TensorFlow spell it: "float32". An unlisted type is "dtype<number>".
std::string DTypeName(DType dtype);
std::optional<DType> ParseDType(absl::string_view name);

// Bytes that one element takes in a Tensor; 0 for a type that a Tensor can't hold.
size_t ElementSize(DType dtype);

// Whether elements are their bytes, so that memcpy moves them.
bool IsPlainData(DType dtype);
bool IsFloat(DType dtype);
bool IsComplex(DType dtype);
bool IsSignedInteger(DType dtype);
bool IsUnsignedInteger(DType dtype);
inline bool IsIndexType(DType dtype) { return dtype == DType::kInt32 || dtype == DType::kInt64; }
inline bool IsInteger(DType dtype) { return IsSignedInteger(dtype) || IsUnsignedInteger(dtype); }

// The DType of a C++ element type.
template <typename T>
inline constexpr DType kDTypeOf = DType::kUnknown;
template <>
inline constexpr DType kDTypeOf<float> = DType::kFloat32;
template <>
inline constexpr DType kDTypeOf<double> = DType::kFloat64;
template <>
inline constexpr DType kDTypeOf<int8_t> = DType::kInt8;
template <>
inline constexpr DType kDTypeOf<int16_t> = DType::kInt16;
template <>
inline constexpr DType kDTypeOf<int32_t> = DType::kInt32;
template <>
inline constexpr DType kDTypeOf<int64_t> = DType::kInt64;
template <>
inline constexpr DType kDTypeOf<uint8_t> = DType::kUInt8;
template <>
inline constexpr DType kDTypeOf<uint16_t> = DType::kUInt16;
template <>
inline constexpr DType kDTypeOf<uint32_t> = DType::kUInt32;
template <>
inline constexpr DType kDTypeOf<uint64_t> = DType::kUInt64;
template <>
inline constexpr DType kDTypeOf<bool> = DType::kBool;
template <>
inline constexpr DType kDTypeOf<std::complex<float>> = DType::kComplex64;
template <>
inline constexpr DType kDTypeOf<std::complex<double>> = DType::kComplex128;
template <>
inline constexpr DType kDTypeOf<std::string> = DType::kString;

template <typename... Types>
struct TypeList {};

// Calls `visit(T{})` for the listed type that `dtype` names. Returns false if there is none.
template <typename... Types, typename Visitor>
bool VisitType(TypeList<Types...> /*types*/, DType dtype, Visitor&& visit) {
  return ((dtype == kDTypeOf<Types> && (visit(Types{}), true)) || ...);
}

// The types that C++ has arithmetic for.
using NativeTypes = TypeList<float, double, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t,
                             uint32_t, uint64_t, bool>;

}  // namespace planish
