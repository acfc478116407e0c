#include "runtime/compare/difference.h"

#include <cmath>
#include <limits>

#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "runtime/compare/numbers.h"

namespace planish {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

bool HaveSameBits(long double a, long double b) {
  return (a == b && std::signbit(a) == std::signbit(b)) || (std::isnan(a) && std::isnan(b));
}

long double ErrorOf(long double expected, long double actual) {
  if (HaveSameBits(expected, actual)) return 0;
  return std::isfinite(expected) && std::isfinite(actual) ? std::abs(actual - expected) : kInfinity;
}

std::string FormatElement(const Tensor& tensor, int64_t index) {
  if (tensor.dtype() == DType::kString) {
    return absl::StrCat("\"", absl::Utf8SafeCEscape(tensor.data<std::string>()[index]), "\"");
  }
  const Number number = NumberAt(tensor, index);
  if (IsComplex(tensor.dtype())) return absl::StrFormat("%.9g%+.9gj", number.real(), number.imag());
  return absl::StrFormat("%.*g", tensor.dtype() == DType::kFloat32 ? 9 : 20, number.real());
}

}  // namespace

Difference Compare(const Tensor& expected, const Tensor& actual) {
  if (expected.type() != actual.type()) return {false, kInfinity, -1};
  // Two runs never give the same handles.
  if (IsHandle(expected.dtype()) || expected == actual) return {};
  if (expected.dtype() == DType::kString) {
    const auto strings = expected.values<std::string>();
    const auto first = std::ranges::mismatch(strings, actual.values<std::string>()).in1;
    return {false, kInfinity, first - strings.begin()};
  }
  const bool rounds = IsFloat(expected.dtype()) || IsComplex(expected.dtype());
  Difference difference;
  long double largest_error = -1;
  long double scale = 0;
  for (int64_t i = 0; i < expected.size(); ++i) {
    const Number wanted = NumberAt(expected, i);
    const Number given = NumberAt(actual, i);
    for (const auto& [a, b] :
         {std::pair(wanted.real(), given.real()), {wanted.imag(), given.imag()}}) {
      if (std::isfinite(a)) scale = std::max(scale, std::abs(a));
      if (HaveSameBits(a, b)) continue;
      if (!rounds) return {false, kInfinity, i};
      difference.has_same_bits = false;
      if (ErrorOf(a, b) <= largest_error) continue;
      largest_error = ErrorOf(a, b);
      difference.index = i;
    }
  }
  if (largest_error > 0) difference.relative = static_cast<double>(largest_error / scale);
  return difference;
}

std::string Describe(const Difference& difference, const Tensor& expected, const Tensor& actual) {
  if (difference.index < 0) {
    return absl::StrCat("it is ", actual.type().ToString(), ", not ", expected.type().ToString());
  }
  return absl::StrCat("element ", FormatIndex(expected.shape(), difference.index), " is ",
                      FormatElement(actual, difference.index), ", not ",
                      FormatElement(expected, difference.index));
}

std::string FormatIndex(const Shape& shape, int64_t index) {
  Dims coordinates(shape.rank());
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    coordinates[axis] = index % shape[axis];
    index /= shape[axis];
  }
  return absl::StrCat("[", absl::StrJoin(coordinates, ","), "]");
}

}  // namespace planish
