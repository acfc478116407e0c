// How far a model's outputs are from reference ones, over many samples.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "core/tensor.h"

namespace planish {

// Relative 2-norms, of the float output for which each is largest. NaN and infinity count for
// nothing where the reference has them too. Elsewhere they make the error infinite, as does another
// shape.
struct OutputError {
  // Over all samples together.
  double overall = 0;
  // What one more sample is unlikely to exceed: three standard deviations above the samples' mean,
  // and no less than `overall`, or than a quarter more than the worst sample.
  double ceiling = 0;
};

// The outputs of each run.
using RunOutputs = absl::Span<const std::vector<Tensor>>;

// Fails if no output has a finite float, since any result would then pass.
absl::Status CheckMeasurable(RunOutputs reference);

// Compares the runs that `actual` has, at least one, with the reference's first. An output with a
// row for each sample of its run is split into them, and any other counts as one sample.
OutputError MeasureError(RunOutputs reference, RunOutputs actual, int64_t samples_per_run);

}  // namespace planish
