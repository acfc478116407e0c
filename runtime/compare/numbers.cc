#include "runtime/compare/numbers.h"

#include <bit>
#include <cmath>
#include <limits>
#include <type_traits>

#include "absl/strings/str_format.h"
#include "core/status.h"

namespace planish {
namespace {

// The upper half of a float32.
struct BFloat16 {
  BFloat16() = default;
  explicit BFloat16(float value) {
    const auto wide = std::bit_cast<uint32_t>(value);
    const uint32_t rounded_to_even = wide + 0x7FFF + (wide >> 16 & 1);
    bits = std::isnan(value) ? 0x7FC0 : rounded_to_even >> 16;
  }
  explicit operator long double() const { return std::bit_cast<float>(uint32_t{bits} << 16); }

  uint16_t bits;
};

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

template <typename T>
constexpr bool kIsComplex = requires(T value) { value.imag(); };

// Returns false if an integer type has no such value.
template <typename T>
bool Store(Number number, T& element) {
  if constexpr (std::is_same_v<T, bool>) {
    if (number.real() != 0 && number.real() != 1) return false;
  } else if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    const long double whole = std::trunc(number.real());
    if (std::isnan(whole) || whole < Limits::min() || whole > Limits::max()) return false;
  }
  if constexpr (kIsComplex<T>) {
    element = static_cast<T>(number);
  } else {
    element = static_cast<T>(number.real());
  }
  return true;
}

}  // namespace

Number NumberAt(const Tensor& tensor, int64_t index) {
  Number number;
  VisitStorage(tensor.dtype(), [&]<typename T>(T) {
    if constexpr (kIsComplex<T>) {
      number = tensor.data<T>()[index];
    } else {
      number = static_cast<long double>(tensor.data<T>()[index]);
    }
  });
  return number;
}

absl::StatusOr<Tensor> ConvertFeed(const Tensor& tensor, DType dtype) {
  if (dtype == tensor.dtype() || dtype == DType::kUnknown) return tensor;
  const std::string mismatch =
      absl::StrCat("it is ", DTypeName(tensor.dtype()), ", but the model takes ", DTypeName(dtype));
  if (!IsPlainData(dtype) || !IsPlainData(tensor.dtype()) ||
      (IsComplex(tensor.dtype()) && !IsComplex(dtype))) {
    return InvalidArgument(mismatch);
  }
  ASSIGN_OR_RETURN(Tensor converted, Tensor::Allocate(dtype, tensor.shape()));
  int64_t index = 0;
  VisitStorage(dtype, [&]<typename T>(T) {
    T* elements = converted.mutable_data<T>();
    while (index < tensor.size() && Store(NumberAt(tensor, index), elements[index])) ++index;
  });
  if (index == tensor.size()) return converted;
  return InvalidArgument(mismatch, ", which can't hold ",
                         absl::StrFormat("%.20g", NumberAt(tensor, index).real()));
}

}  // namespace planish
