// TensorFlow's SAME padding, on which kernels and passes must agree.
#pragma once

#include <algorithm>
#include <cstdint>

namespace planish {

struct AxisPadding {
  int64_t before;
  int64_t after;
};

// The least padding with which a window has ceil(input / stride) positions. An odd pixel goes
// after. With a stride of 1, `input` makes no difference and may be unknown.
inline AxisPadding SamePadding(int64_t input, int64_t window, int64_t stride, int64_t dilation) {
  const int64_t from_last_position_to_end = (input + stride - 1) % stride;
  const int64_t total = std::max<int64_t>((window - 1) * dilation - from_last_position_to_end, 0);
  return {total / 2, total - total / 2};
}

}  // namespace planish
