// Whether one thing is faster than another, on a machine whose speed drifts.
#pragma once

#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace planish {

// In the order of the public one.
enum class Verdict { kInconclusive, kNoDifference, kFaster, kSlower };

const char* NameOf(Verdict verdict);

struct Comparison {
  // Two sessions of the same options differ by about this factor, through where their memory lies.
  static constexpr double kNoiseFloor = 1.02;
  // A smaller factor is not worth a change.
  static constexpr double kMargin = 1.05;

  // A difference if all of the interval lies beyond the noise floor, and otherwise none if all of
  // it lies within the margin.
  Verdict verdict() const;
  // Whether all of the interval gains more than the margin, and whether any of it does.
  bool Pays() const { return high < 1 / kMargin; }
  bool MayPay() const { return low < 1 / kMargin; }
  // Whether more pairs would change little: the interval is narrow, and answers each of the above.
  bool IsSettled() const;

  // Follows from the ratio, since a median of its own could contradict that.
  double before_us() const { return after_us / ratio; }

  // The median time of a run.
  double after_us = 0;
  // The median of after / before over the pairs, and its 99% confidence interval.
  double ratio = 1;
  double low = 1;
  double high = 1;
  int pairs = 0;
  // The part of the time in which the measuring thread waited for a CPU.
  double wait_share = 0;
};

// There must be at least one value.
double SortAndTakeMedian(std::vector<double>& values);

// Gives the microseconds of one run.
using Sampler = absl::FunctionRef<absl::StatusOr<double>()>;

// Takes samples in pairs: ten, and then more until `is_done`. The intervals hold all at once, so
// any rule for stopping keeps their confidence.
absl::StatusOr<Comparison> CompareTimes(Sampler before, Sampler after,
                                        absl::FunctionRef<bool(const Comparison&)> is_done);

// One comparison from two of the same things. Its interval spans both of theirs, so it decides only
// what they agree on.
Comparison Combine(const Comparison& first, const Comparison& second);

}  // namespace planish
