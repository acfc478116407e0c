#include "offline/output_error.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>

#include "core/status.h"
#include "runtime/compare/storage.h"

namespace planish {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
// By Cantelli's inequality, at most a tenth of any distribution lies so far above its mean. Of a
// normal one it is 0.13%.
constexpr double kDeviations = 3;
// The errors of int8 have a long tail, so a new sample can be worse than all of some dozens.
constexpr double kBeyondWorst = 1.5;
// An output that happens to be near zero, as a lone logit may be, has no useful relative error. So
// a sample's norm counts as at least this share of the samples' root mean square.
constexpr double kMinNormShare = 0.5;

bool IsMeasured(const Tensor& output) {
  return IsFloat(output.dtype()) || IsComplex(output.dtype());
}

// Sums of squares over the reference's finite elements.
struct Squares {
  void Add(double expected, double actual) {
    if (std::isfinite(expected)) {
      ++count;
      reference += expected * expected;
      error += std::isfinite(actual) ? (actual - expected) * (actual - expected) : kInfinity;
    } else if (std::isnan(expected) ? !std::isnan(actual) : actual != expected) {
      error = kInfinity;
    }
  }

  int64_t count = 0;
  double reference = 0;
  double error = 0;
};

Squares SumSquares(const Tensor& expected, const Tensor& actual, int64_t begin, int64_t end) {
  Squares squares;
  VisitStorage(expected.dtype(), [&]<typename T>(T) {
    for (int64_t i = begin; i < end; ++i) {
      const auto wanted = Widen(expected.data<T>()[i]);
      const auto got = Widen(actual.data<T>()[i]);
      squares.Add(std::real(wanted), std::real(got));
      if constexpr (kIsComplex<T>) squares.Add(wanted.imag(), got.imag());
    }
  });
  return squares;
}

void AddSamples(const Tensor& expected, const Tensor& actual, int64_t samples_per_run,
                std::vector<Squares>& samples) {
  if (actual.type() != expected.type()) {
    samples.push_back({.error = kInfinity});
    return;
  }
  const bool has_rows = expected.shape().rank() > 0 && expected.shape()[0] == samples_per_run;
  const int64_t size = has_rows ? expected.size() / samples_per_run : expected.size();
  for (int64_t begin = 0; begin < expected.size(); begin += size) {
    const Squares sample = SumSquares(expected, actual, begin, begin + size);
    if (sample.count > 0 || sample.error > 0) samples.push_back(sample);
  }
}

OutputError Summarize(const std::vector<Squares>& samples) {
  Squares all;
  for (const Squares& sample : samples) {
    all.reference += sample.reference;
    all.error += sample.error;
  }
  if (all.error == 0) return {};
  const double overall = std::sqrt(all.error / all.reference);
  if (!std::isfinite(overall)) return {kInfinity, kInfinity};

  const auto count = static_cast<double>(samples.size());
  const double min_reference = kMinNormShare * kMinNormShare * all.reference / count;
  double worst = 0;
  double sum = 0;
  double sum_of_squares = 0;
  for (const Squares& sample : samples) {
    const double error = std::sqrt(sample.error / std::max(sample.reference, min_reference));
    worst = std::max(worst, error);
    sum += error;
    sum_of_squares += error * error;
  }
  const double mean = sum / count;
  const double variance = std::max(sum_of_squares - sum * mean, 0.0) / std::max(count - 1, 1.0);
  // The mean is itself an estimate, which adds its own variance.
  const double deviation = std::sqrt(variance * (1 + 1 / count));
  return {overall, std::max({overall, kBeyondWorst * worst, mean + kDeviations * deviation})};
}

}  // namespace

absl::Status CheckMeasurable(RunOutputs reference) {
  if (std::ranges::none_of(reference.front(), IsMeasured))
    return InvalidArgument("no output is a float, so there is no error to bound");
  for (const std::vector<Tensor>& outputs : reference) {
    for (const Tensor& output : outputs) {
      if (IsMeasured(output) && SumSquares(output, output, 0, output.size()).count > 0)
        return absl::OkStatus();
    }
  }
  return InvalidArgument("even in float32, the samples give no output that is a finite number");
}

OutputError MeasureError(RunOutputs reference, RunOutputs actual, int64_t samples_per_run) {
  OutputError largest;
  for (size_t output = 0; output < reference.front().size(); ++output) {
    if (!IsMeasured(reference.front()[output])) continue;
    std::vector<Squares> samples;
    for (size_t run = 0; run < actual.size(); ++run)
      AddSamples(reference[run][output], actual[run][output], samples_per_run, samples);
    const OutputError error = Summarize(samples);
    largest = {std::max(largest.overall, error.overall), std::max(largest.ceiling, error.ceiling)};
  }
  return largest;
}

}  // namespace planish
