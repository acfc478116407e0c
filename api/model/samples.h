// Turns the arrays of the option `samples` into runs.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "api/model/binding.h"
#include "api/model/interface.h"
#include "api/options/settings.h"

namespace planish {

// The inputs that the arrays are for, each with all its samples.
absl::StatusOr<std::vector<Input>> ReadSamples(const Samples& samples, const Interface& interface,
                                               const Graph& graph);

struct SampleBatches {
  // At least two.
  std::vector<std::vector<Tensor>> feeds;
  int64_t samples_per_run = 1;
};

// The first `count` inputs of `all` hold samples, and the others defaults. Each row of an array is
// a sample: a row of the input's batch, or its whole value if the array has one more axis than the
// input. A scalar serves every sample.
absl::StatusOr<SampleBatches> SplitIntoRuns(const BoundRun& all, size_t count,
                                            absl::Span<const TensorType> types);

}  // namespace planish
