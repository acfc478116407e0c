// planish bench: the time of one run, and of getting ready for it.

#include <algorithm>
#include <cmath>
#include <iostream>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "api/cli/commands/commands.h"
#include "api/cli/output/precision_report.h"
#include "api/cli/output/reuse_report.h"
#include "api/cli/steps/observations.h"
#include "api/cli/steps/prepared_model.h"
#include "api/impact/comparison.h"
#include "api/report/precision_json.h"
#include "core/status.h"
#include "core/stopwatch.h"

namespace planish::cli {
namespace {

// A shorter sample would be mostly the cost of reading the clock.
constexpr double kMinSampleMicroseconds = 10;
constexpr double kWarmUpShare = 0.1;
constexpr size_t kMinSamples = 3;

struct Timing {
  double median_us;
  int64_t runs;
};

absl::StatusOr<Timing> TimeBatches(PreparedModel& model, int64_t batch, double seconds) {
  std::vector<double> samples;
  for (const Stopwatch total; total.seconds() < seconds || samples.size() < kMinSamples;) {
    const Stopwatch sample;
    for (int64_t i = 0; i < batch; ++i) RETURN_IF_ERROR(model.Run().status());
    samples.push_back(sample.seconds() * 1e6 / batch);
  }
  return Timing{SortAndTakeMedian(samples), batch * std::ssize(samples)};
}

absl::StatusOr<Timing> Measure(PreparedModel& model, double seconds) {
  ASSIGN_OR_RETURN(const Timing warm_up, TimeBatches(model, 1, kWarmUpShare * seconds));
  // The profile is of warm runs too.
  model.session->TakeProfile();
  const double batch = std::ceil(kMinSampleMicroseconds / std::max(warm_up.median_us, 0.01));
  return TimeBatches(model, static_cast<int64_t>(batch), seconds);
}

Json ToJson(const PreparedModel& model, const Timing& timing, const Observations& observations) {
  Json::Members report = {{"median_us", timing.median_us},
                          {"runs", timing.runs},
                          {"load_ms", model.load_ms},
                          {"prepare_ms", model.prepare_ms},
                          {"load_peak_bytes", model.load_peak_bytes},
                          {"peak_bytes", PeakBytes()},
                          {"compiled_clusters", model.callable->compiled_clusters()},
                          {"stored_clusters", model.session->stored_clusters()},
                          {"threads", model.session->threads()},
                          {"reuse", DescribeReuse(model.callable->reuse())},
                          {"precisions", DescribePrecisions(model.precisions)}};
  report.insert(report.end(), observations.json.begin(), observations.json.end());
  return Json::Object(report);
}

std::string ToText(const PreparedModel& model, const Timing& timing) {
  std::vector<Row> rows = {{"Median run", absl::StrFormat("%.2f us", timing.median_us)},
                           {"Runs", absl::StrCat(timing.runs)},
                           {"Load", absl::StrFormat("%.1f ms", model.load_ms)},
                           {"Prepare", absl::StrFormat("%.1f ms", model.prepare_ms)},
                           {"Compiled clusters", absl::StrCat(model.callable->compiled_clusters())},
                           {"Threads", absl::StrCat(model.session->threads())}};
  std::ranges::move(ListReuse(model.callable->reuse()), std::back_inserter(rows));
  return FormatTable("ll", rows) + FormatPrecisions(model.precisions);
}

}  // namespace

absl::Status Bench(const Arguments& arguments) {
  ASSIGN_OR_RETURN(PreparedModel model, PrepareModel(arguments, MissingValues::kGenerate));
  ASSIGN_OR_RETURN(const Timing timing, Measure(model, arguments.seconds.value_or(1)));
  ASSIGN_OR_RETURN(const Observations observations, TakeObservations(arguments, model));
  std::cout << (arguments.json ? ToJson(model, timing, observations).ToString()
                               : ToText(model, timing) + observations.text);
  return absl::OkStatus();
}

}  // namespace planish::cli
