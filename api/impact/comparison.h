// Whether one thing is faster than another, on a machine whose speed drifts.
#pragma once

#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace planish {

enum class Verdict { kNoDifference, kFaster, kSlower };

struct Comparison {
  // Two sessions of the same options differ by about this much, through where their memory lies.
  static constexpr double kNoiseFloor = 0.02;

  // The median time of a run, on each side.
  double before_us = 0;
  double after_us = 0;
  // The median of after / before over the pairs, and its 99% confidence interval.
  double ratio = 1;
  double low = 1;
  double high = 1;
  int pairs = 0;
  // A difference only if all of the interval lies beyond the noise floor.
  Verdict verdict = Verdict::kNoDifference;
};

// There must be at least one value.
double SortAndTakeMedian(std::vector<double>& values);

// Gives the microseconds of one run.
using Sampler = absl::FunctionRef<absl::StatusOr<double>()>;

// Takes samples in pairs, whose order alternates: for `seconds`, and at least ten.
absl::StatusOr<Comparison> CompareTimes(Sampler before, Sampler after, double seconds);

}  // namespace planish
