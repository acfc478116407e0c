// The arithmetic of matmuls and convolutions. docs/precision.md has the errors.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "absl/strings/string_view.h"

namespace planish {

// From the most accurate to the least.
enum class Precision : int { kFloat32, kInt16, kBFloat16, kInt8 };

inline constexpr auto kPrecisionNames =
    std::to_array<absl::string_view>({"float32", "int16", "bfloat16", "int8"});

inline absl::string_view PrecisionName(Precision precision) {
  return kPrecisionNames[static_cast<size_t>(precision)];
}

// A dot instruction multiplies 32-bit words, each of which holds this many steps of K.
inline int64_t ElementsInWord(Precision precision) {
  return precision == Precision::kFloat32 ? 1 : precision == Precision::kInt8 ? 4 : 2;
}

// What samples have shown of a layer's input, for each step of K. int8 quantizes
// (input - means) * factors, and the weights make up for both. So any finite means and positive
// factors give the same product, but for rounding.
struct Calibration {
  bool Fits(int64_t k) const { return std::ssize(means) == k && std::ssize(factors) == k; }

  // Both are empty if there were no samples.
  std::vector<float> means;
  std::vector<float> factors;

  bool operator==(const Calibration& other) const = default;
};

// How a layer multiplies.
struct Arithmetic {
  Precision precision = Precision::kFloat32;
  Calibration calibration;
};

}  // namespace planish
