// Seeded convolutions that are large enough for the fast algorithms, on values that those could let
// out of their windows.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/tensor.h"
#include "jit/schedule/target.h"

namespace planish::random_graphs {

class RandomConvolution {
 public:
  enum class Algorithm { kDirect, kWinograd, kWidened };
  enum class Image { kOrdinary, kNan, kInfinity, kHuge, kNoData, kMask, kCount };
  enum class Filter { kOrdinary, kZeroTaps, kFaintTaps, kWhole, kCount };

  explicit RandomConvolution(uint32_t seed);

  Image image_kind() const { return image_kind_; }
  // What the compiler picks.
  Algorithm algorithm() const;
  // Runs it in a session, and judges each output by the terms of its own window.
  std::optional<std::string> FindMismatch(const jit::Target& target) const;

 private:
  struct Window {
    double sum = 0;
    double magnitude = 0;
  };

  Window WindowOf(const Shape& output, int64_t index) const;

  Image image_kind_;
  Filter filter_kind_;
  Tensor image_;
  Tensor filter_;
  // Before the image along each spatial axis, and as much after it.
  Dims padding_;
};

}  // namespace planish::random_graphs
