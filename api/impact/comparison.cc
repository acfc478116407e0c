#include "api/impact/comparison.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "core/status.h"

namespace planish {
namespace {

constexpr double kErrorRate = 0.01;

// How many ratios at each end lie outside the median's interval, or -1 if it has no ends yet.
//
// Each ratio falls below the median like a coin's toss, whatever their distribution. The likelihood
// ratio of a coin with a Beta(1/2, 1/2) bias to a fair one is then a martingale, so by Ville's
// inequality it ever reaches 1 / kErrorRate with at most that probability.
int CountOutside(int pairs) {
  double log_likelihood_ratio = 0;
  for (int i = 0; i < pairs; ++i) log_likelihood_ratio += std::log((2 * i + 1.0) / (i + 1));
  int below = 0;
  for (; log_likelihood_ratio >= -std::log(kErrorRate); ++below)
    log_likelihood_ratio += std::log((below + 0.5) / (pairs - below - 0.5));
  return below - 1;
}

double MedianOfSorted(const std::vector<double>& values) {
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

void InsertSorted(std::vector<double>& values, double value) {
  values.insert(std::ranges::upper_bound(values, value), value);
}

}  // namespace

const char* NameOf(Verdict verdict) {
  switch (verdict) {
    case Verdict::kFaster:
      return "faster";
    case Verdict::kSlower:
      return "slower";
    case Verdict::kNoDifference:
      return "no difference";
    case Verdict::kInconclusive:
      break;
  }
  return "inconclusive";
}

Verdict Comparison::verdict() const {
  if (high < 1 / kNoiseFloor) return Verdict::kFaster;
  if (low > kNoiseFloor) return Verdict::kSlower;
  return !MayPay() && high <= kMargin ? Verdict::kNoDifference : Verdict::kInconclusive;
}

bool Comparison::IsSettled() const {
  return high / low <= kMargin * kMargin && verdict() != Verdict::kInconclusive &&
         Pays() == MayPay();
}

double SortAndTakeMedian(std::vector<double>& values) {
  std::ranges::sort(values);
  return MedianOfSorted(values);
}

absl::StatusOr<Comparison> CompareTimes(Sampler before, Sampler after,
                                        absl::FunctionRef<bool(const Comparison&)> is_done) {
  // A regular order could fall in step with the scheduler's time slices.
  std::mt19937 coin;
  std::vector<double> afters;
  std::vector<double> ratios;
  for (int pairs = 1;; ++pairs) {
    const bool before_leads = coin() % 2 == 0;
    ASSIGN_OR_RETURN(const double first, (before_leads ? before : after)());
    ASSIGN_OR_RETURN(const double second, (before_leads ? after : before)());
    InsertSorted(afters, before_leads ? second : first);
    InsertSorted(ratios, before_leads ? second / first : first / second);
    const int outside = CountOutside(pairs);
    if (outside < 0) continue;
    const Comparison comparison{.after_us = MedianOfSorted(afters),
                                .ratio = MedianOfSorted(ratios),
                                .low = ratios[outside],
                                .high = ratios[pairs - 1 - outside],
                                .pairs = pairs};
    if (is_done(comparison)) return comparison;
  }
}

Comparison Combine(const Comparison& first, const Comparison& second) {
  return {.after_us = std::sqrt(first.after_us * second.after_us),
          .ratio = std::sqrt(first.ratio * second.ratio),
          .low = std::min(first.low, second.low),
          .high = std::max(first.high, second.high),
          .pairs = first.pairs + second.pairs,
          .wait_share = std::max(first.wait_share, second.wait_share)};
}

}  // namespace planish
