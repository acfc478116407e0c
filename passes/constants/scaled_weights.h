// Makes a copy of constant weights with a factor for each channel.
#pragma once

#include "core/options.h"
#include "graph/node.h"

namespace planish {

struct ChannelScale {
  absl::Span<const double> factors;
  // How many consecutive weights belong to one channel.
  int64_t run = 1;
};

// For a graph that will be compiled. The model, the scaled copy and its packed form would hold the
// weights three times over, while next to a matmul of large K a scale in registers costs about
// nothing.
inline constexpr int64_t kMaxBytesScaledForCompiling = int64_t{256} << 10;

// `weights` is a float32 or float64 constant. The error says why it should stay as it is.
absl::StatusOr<Tensor> ScaleWeights(const Value& weights, const ChannelScale& scale,
                                    int64_t max_bytes, const OptimizerOptions& options);

// Whether a scale may cross a sum. One that is far from 1 may be there to keep the sum in range.
bool IsModestScale(double scale);

}  // namespace planish
