#include "passes/constants/scaled_weights.h"

#include <cmath>
#include <limits>

#include "core/float_mode.h"
#include "core/status.h"

namespace planish {
namespace {

// Whether a weight is still finite, and zero only if it was. Without branches, so that loops over
// it vectorize.
template <typename T>
int SurvivesScaling(T weight, T scaled) {
  const int is_finite = std::abs(scaled) <= std::numeric_limits<T>::max();
  return is_finite & (static_cast<int>(scaled != 0) | static_cast<int>(weight == 0));
}

// Returns whether every weight survived.
template <typename T>
bool Scale(const Tensor& tensor, const ChannelScale& by, T* __restrict scaled) {
  const std::vector<T> factors(by.factors.begin(), by.factors.end());
  const int64_t channels = std::ssize(factors);
  const int64_t run = by.run;
  const T* __restrict weights = tensor.data<T>();
  int all_survive = 1;
  const auto scale = [&](int64_t i, T factor) {
    scaled[i] = weights[i] * factor;
    all_survive &= SurvivesScaling(weights[i], scaled[i]);
  };
  for (int64_t row = 0, size = tensor.size(); row < size; row += channels * run) {
    if (run == 1) {
      for (int64_t c = 0; c < channels; ++c) scale(row + c, factors[c]);
    } else {
      for (int64_t c = 0; c < channels; ++c) {
        for (int64_t i = 0; i < run; ++i) scale(row + c * run + i, factors[c]);
      }
    }
  }
  return all_survive != 0;
}

}  // namespace

absl::StatusOr<Tensor> ScaleWeights(const Value& weights, const ChannelScale& scale,
                                    int64_t max_bytes, const OptimizerOptions& options) {
  const Tensor& tensor = *weights.constant();
  if (tensor.byte_size() > max_bytes) {
    return FailedPrecondition("compiled code applies the scale without a copy of the weights");
  }
  if (weights.uses().size() > 1 && tensor.byte_size() > options.fold_cap()) {
    return FailedPrecondition("a copy of its shared weights, of ", tensor.byte_size(),
                              " bytes, is over the cap of ", options.fold_cap());
  }
  ASSIGN_OR_RETURN(Tensor scaled, Tensor::Allocate(tensor.dtype(), tensor.shape()));
  // A denormal counts as zero here because it will in the kernels.
  const ScopedKernelFloatMode float_mode;
  if (tensor.dtype() == DType::kFloat32 ? Scale(tensor, scale, scaled.mutable_data<float>())
                                        : Scale(tensor, scale, scaled.mutable_data<double>())) {
    return scaled;
  }
  return FailedPrecondition("a scaled weight would vanish or not be finite");
}

bool IsModestScale(double scale) { return std::abs(scale) >= 0x1p-16 && std::abs(scale) <= 0x1p16; }

}  // namespace planish
