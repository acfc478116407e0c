// Computes the constants that stand for a form of the weights.
#pragma once

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "jit/schedule/schedule.h"
#include "jit/transforms/weight_cache.h"

namespace planish::jit {

// For one program's constants, in the order in which its nests read them.
class ConstantDeriver {
 public:
  explicit ConstantDeriver(WeightCache& cache) : cache_(cache) {}

  // The constant buffer's value, in these panels if there are any.
  absl::StatusOr<Tensor> Derive(const Buffer& buffer, std::optional<PanelLayout> panels);
  // Gives each derived constant that the nest reads its value.
  absl::Status DeriveArguments(const LoopNest& nest, std::vector<Buffer>& buffers);

 private:
  struct Intermediate {
    Buffer::Step step;
    Tensor value;
  };

  absl::StatusOr<Tensor> Compute(const Buffer& buffer);

  WeightCache& cache_;
  // The last weights, and what each step made of them. The words, scales and sums of narrow
  // weights differ only in their last step.
  Tensor weights_;
  std::vector<Intermediate> intermediates_;
};

}  // namespace planish::jit
