// planish impact: what each pass and each JIT level buys.

#include "api/impact/impact.h"

#include <unistd.h>

#include <cmath>
#include <iostream>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "api/cli/commands/commands.h"
#include "api/cli/output/report.h"
#include "api/cli/steps/chosen_run.h"
#include "api/impact/impact_json.h"
#include "api/impact/page.h"
#include "core/file.h"
#include "core/status.h"

namespace planish::cli {
namespace {

constexpr double kDefaultSeconds = 0.3;

// One line of a terminal, which is cleared at the end.
class ProgressLine {
 public:
  ~ProgressLine() { Write(""); }

  void Show(const std::string& next, double share) const {
    Write(absl::StrFormat("%3.0f%%  %s", 100 * share, next));
  }

 private:
  void Write(const std::string& text) const {
    if (is_terminal_) std::cerr << "\r\x1b[K" << text << std::flush;
  }

  const bool is_terminal_ = isatty(STDERR_FILENO) != 0;
};

std::string FormatTime(double microseconds) {
  return microseconds < 1e3 ? absl::StrFormat("%.3g us", microseconds)
                            : absl::StrFormat("%.4g ms", microseconds / 1e3);
}

std::string FormatChange(const Comparison& latency) {
  const auto percent = [](double ratio) { return absl::StrFormat("%+.1f%%", 100 * (ratio - 1)); };
  const bool differs = latency.verdict != Verdict::kNoDifference;
  return absl::StrCat(differs ? percent(latency.ratio) : NameOf(latency.verdict), " (",
                      percent(latency.low), " to ", percent(latency.high), ")");
}

std::string ListRows(const char* heading, const std::vector<ImpactRow>& rows) {
  std::vector<Row> table = {{heading, "Nodes", "Constants", "Peak", "Optimize", "Compile",
                             "Outputs", "Run", "Change (99% interval)"}};
  const auto first_timed =
      std::ranges::find_if(rows, [](auto& row) { return row.latency.has_value(); });
  std::vector<std::string> idle;
  for (const auto& [name, costs, output_change, latency] : rows) {
    if (!latency && table.size() > 1) {
      idle.push_back(name);
      continue;
    }
    std::string time;
    if (first_timed != rows.end()) {
      time = FormatTime(latency ? latency->after_us : first_timed->latency->before_us);
    }
    table.push_back(
        {name, absl::StrCat(costs.nodes), FormatBytes(costs.constant_bytes),
         FormatBytes(costs.peak_bytes), absl::StrFormat("%.1f ms", costs.optimize_ms),
         absl::StrFormat("%.1f ms", costs.compile_ms),
         std::isfinite(output_change) ? absl::StrFormat("%.2g", output_change) : "differ", time,
         latency ? FormatChange(*latency) : ""});
  }
  const std::string rest =
      idle.empty() ? "" : absl::StrCat("The other ", idle.size(), " found nothing to do.\n");
  return absl::StrCat(FormatTable("lrrrrrrrl", table), rest, "\n");
}

std::string ListPrecisions(const std::vector<PrecisionRow>& rows) {
  if (rows.empty()) return "";
  std::vector<Row> table = {{"Precision", "Error", "Run", "Change (99% interval)"},
                            {"float32", "0", FormatTime(rows[0].latency.before_us)}};
  for (const auto& [precision, error, latency] : rows) {
    table.push_back({std::string(PrecisionName(precision)), absl::StrFormat("%.2g", error),
                     FormatTime(latency.after_us), FormatChange(latency)});
  }
  return FormatTable("lrrl", table) + "\n";
}

std::string ToText(const Impact& impact) {
  const Recommendation& best = impact.best;
  std::string text =
      absl::StrCat(ListRows("Added in turn", impact.added), ListRows("Left out", impact.left_out),
                   ListRows("JIT level", impact.jit_levels), ListPrecisions(impact.precisions),
                   "The best options, for --config:\n\n", ConfigOf(impact), "\n");
  if (!best.passes_to_disable.empty()) {
    absl::StrAppend(&text, "Add --disable-pass ", absl::StrJoin(best.passes_to_disable, ","), "\n");
  }
  if (!best.payback_runs) return text + "They are no faster than the graph as written.\n";
  return text + absl::StrFormat(
                    "A run takes %s, against %s as written. Their %.1f ms of preparing pay back "
                    "after %d run%s.\n",
                    FormatTime(best.latency.after_us), FormatTime(best.latency.before_us),
                    best.extra_prepare_ms, *best.payback_runs, best.payback_runs == 1 ? "" : "s");
}

absl::StatusOr<Workload> ChooseWorkload(const Arguments& arguments) {
  ASSIGN_OR_RETURN(ChosenRun chosen, ChooseRun(arguments, MissingValues::kGenerate));
  ASSIGN_OR_RETURN(const std::vector<TensorType> types,
                   WithContext(FeedTypes(chosen.loaded.model, chosen.bound.selection,
                                         arguments.settings.session),
                               arguments.model));
  ASSIGN_OR_RETURN(std::vector<Tensor> feeds, chosen.bound.FitFeeds(types, arguments.words.inputs));
  return Workload{std::move(chosen.loaded.model), chosen.bound.selection, std::move(feeds)};
}

}  // namespace

absl::Status ShowImpact(const Arguments& arguments) {
  const SessionOptions& options = arguments.settings.session;
  ASSIGN_OR_RETURN(const Workload workload, ChooseWorkload(arguments));
  const absl::StatusOr<Impact> impact = [&] {
    const ProgressLine line;
    return MeasureImpact(workload, options, arguments.seconds.value_or(kDefaultSeconds),
                         std::bind_front(&ProgressLine::Show, &line));
  }();
  RETURN_IF_ERROR(WithContext(impact.status(), arguments.model));
  std::cout << (arguments.json ? ToJson(*impact).ToString() : ToText(*impact));
  if (arguments.html.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::string page,
                   MakeImpactPage(arguments.model, *impact, workload, options));
  return WriteFile(arguments.html, page);
}

}  // namespace planish::cli
