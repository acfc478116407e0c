#include "api/cli/output/precision_report.h"

#include <unistd.h>

#include <iostream>
#include <vector>

#include "absl/strings/str_format.h"
#include "api/cli/output/report.h"

namespace planish::cli {

void ShowSearchProgress(absl::string_view stage, int done, int total) {
  constexpr int kLinesOfStage = 4;
  const std::string line = absl::StrFormat("%s: %d%%", stage, 100 * done / total);
  if (isatty(STDERR_FILENO) != 0) {
    std::cerr << "\r" + line + (done == total ? "\n" : "");
  } else if (done == 0 || kLinesOfStage * done / total > kLinesOfStage * (done - 1) / total) {
    std::cerr << line + "\n";
  }
}

std::string FormatPrecisions(const std::optional<PrecisionChoice>& choice) {
  if (!choice) return "";
  const auto percent = [](double share) { return absl::StrFormat("%.1f%%", 100 * share); };
  std::vector<Row> rows = {{"Precision", "Error", "Gain", "Layer"}};
  double total_gain = 0;
  for (const auto& [name, precision, error, gain, calibration] : choice->layers) {
    rows.push_back(
        {absl::StrCat(PrecisionName(precision), calibration.means.empty() ? "" : ", calibrated"),
         error ? absl::StrFormat("%.1e", *error) : "", percent(gain), name});
    total_gain += gain;
  }
  rows.push_back({std::string(PrecisionName(choice->others)), "", "", "Any other"});
  rows.push_back(
      {"", absl::StrFormat("%.1e", choice->error.overall), percent(total_gain),
       absl::StrFormat(
           "All, on %d held-out samples. With the margin %.2g%s", choice->held_out_samples,
           choice->error.ceiling,
           choice->max_error ? absl::StrFormat(", of %g allowed", *choice->max_error) : "")});
  return "\n" + FormatTable("lrrl", rows);
}

}  // namespace planish::cli
