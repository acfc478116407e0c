#include "api/impact/comparison.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/status.h"
#include "core/stopwatch.h"

namespace planish {
namespace {

constexpr size_t kMinPairs = 10;
constexpr double kTail = 0.005;

// How many samples at each end lie outside the median's interval. Each falls below the median like
// a coin's toss, whatever their distribution.
int CountOutside(int samples) {
  double log_chance = -samples * std::log(2);
  double tail = std::exp(log_chance);
  for (int outside = 0;; ++outside) {
    log_chance += std::log(static_cast<double>(samples - outside) / (outside + 1));
    tail += std::exp(log_chance);
    if (tail > kTail) return outside;
  }
}

}  // namespace

double SortAndTakeMedian(std::vector<double>& values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

absl::StatusOr<Comparison> CompareTimes(Sampler before, Sampler after, double seconds) {
  std::vector<double> befores;
  std::vector<double> afters;
  std::vector<double> ratios;
  for (const Stopwatch clock; ratios.size() < kMinPairs || clock.seconds() < seconds;) {
    const bool before_leads = ratios.size() % 2 == 0;
    for (const bool is_before : {before_leads, !before_leads}) {
      ASSIGN_OR_RETURN((is_before ? befores : afters).emplace_back(),
                       (is_before ? before : after)());
    }
    ratios.push_back(afters.back() / befores.back());
  }
  Comparison comparison{.before_us = SortAndTakeMedian(befores),
                        .after_us = SortAndTakeMedian(afters),
                        .ratio = SortAndTakeMedian(ratios),
                        .pairs = static_cast<int>(ratios.size())};
  const int outside = CountOutside(comparison.pairs);
  comparison.low = ratios[outside];
  comparison.high = ratios[comparison.pairs - 1 - outside];
  if (comparison.high < 1 / (1 + Comparison::kNoiseFloor)) comparison.verdict = Verdict::kFaster;
  if (comparison.low > 1 + Comparison::kNoiseFloor) comparison.verdict = Verdict::kSlower;
  return comparison;
}

}  // namespace planish
