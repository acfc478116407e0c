#include <array>

#include "absl/strings/str_cat.h"
#include "formats/onnx/model.h"

namespace planish::onnx {

DType DTypeOf(ElementType type) {
  using enum DType;
  static constexpr std::array kByNumber = {
      kUnknown, kFloat32, kUInt8,   kInt8,   kUInt16, kInt16,     kInt32,      kInt64,   kString,
      kBool,    kFloat16, kFloat64, kUInt32, kUInt64, kComplex64, kComplex128, kBFloat16};
  const auto number = static_cast<size_t>(type);
  return number < kByNumber.size() ? kByNumber[number] : kUnknown;
}

std::string NameOf(ElementType type) {
  if (DTypeOf(type) != DType::kUnknown) return DTypeName(DTypeOf(type));
  constexpr size_t kFirstLacking = 17;
  static constexpr std::array kLacking = {
      "float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz", "uint4",      "int4",
      "float4e2m1",   "float8e8m0",     "uint2",      "int2",           "float6e2m3", "float6e3m2"};
  const size_t index = static_cast<size_t>(type) - kFirstLacking;
  return index < kLacking.size() ? kLacking[index] : absl::StrCat("type ", static_cast<int>(type));
}

}  // namespace planish::onnx
