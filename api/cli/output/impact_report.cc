#include "api/cli/output/impact_report.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "api/cli/output/report.h"
#include "api/impact/advice.h"
#include "api/impact/hot_spots.h"
#include "api/impact/impact_json.h"
#include "api/impact/wording.h"
#include "api/report/profile_json.h"

namespace planish::cli {
namespace {

constexpr char kChangeHeading[] = "Change (99% interval)";
// Of the tables of ops and layers. The JSON has them all.
constexpr size_t kMostRows = 8;

std::string FormatError(double error) {
  return std::isfinite(error) ? absl::StrFormat("%.2g", error) : "differ";
}

// With the line that parts it from the next. Nothing if it has only its headings.
std::string FormatSection(absl::string_view alignment, const std::vector<Row>& table) {
  return table.size() > 1 ? FormatTable(alignment, table) + "\n" : "";
}

std::string ListWarnings(const std::vector<std::string>& warnings) {
  std::string text;
  for (const std::string& warning : warnings) absl::StrAppend(&text, "Warning: ", warning, "\n");
  return text + "\n";
}

std::string ListFindings(const std::vector<Finding>& findings) {
  std::string text;
  for (size_t i = 0; i < findings.size(); ++i)
    absl::StrAppend(&text, i + 1, ". ", findings[i].problem, "\n   ", findings[i].remedy, "\n\n");
  return text;
}

std::string ListInputs(const std::vector<WorkloadInput>& inputs) {
  std::vector<Row> table = {{"Input", "Type", "Values"}};
  for (const WorkloadInput& input : inputs)
    table.push_back({input.key, input.type.ToString(), input.is_generated ? "generated" : "given"});
  return FormatSection("lll", table);
}

std::string ListHotSpots(const Impact& impact) {
  const HotSpots spots(impact.profile);
  const auto list = [&](const char* heading, absl::Span<const ProfileRow> rows) {
    std::vector<Row> table = {{heading, "Time", "Share", "Kernels", "GFLOP/s", "GB/s"}};
    for (const auto& [name, op, totals] : rows.subspan(0, kMostRows)) {
      const double share = spots.ShareOf(totals);
      table.push_back({name, FormatTime(share * impact.run_us()), FormatShare(share),
                       absl::StrCat(totals.count),
                       absl::StrFormat("%.1f", PerNanosecond(totals.flops, totals)),
                       absl::StrFormat("%.1f", PerNanosecond(totals.bytes, totals))});
    }
    return FormatSection("lrrrrr", table);
  };
  return list("Op", spots.ops) + list("Layer", spots.layers);
}

Row CostHeadings(const char* heading) {
  return {heading, "Nodes", "Constants", "Peak", "Optimize", "Compile"};
}

Row CostCells(const std::string& name, const Costs& costs) {
  return {name,
          absl::StrCat(costs.nodes),
          FormatBytes(costs.constant_bytes),
          FormatBytes(costs.peak_bytes),
          absl::StrFormat("%.1f ms", costs.optimize_ms),
          absl::StrFormat("%.1f ms", costs.compile_ms)};
}

Row Extended(Row row, const Row& more) {
  row.insert(row.end(), more.begin(), more.end());
  return row;
}

std::string ListRows(const char* heading, const std::vector<ImpactRow>& rows) {
  std::vector<Row> table = {Extended(CostHeadings(heading), {"Outputs", kChangeHeading})};
  int idle = 0;
  for (const auto& [name, costs, output_change, latency] : rows) {
    if (!latency && table.size() > 1) {
      ++idle;
      continue;
    }
    table.push_back(Extended(CostCells(name, costs),
                             {FormatError(output_change), latency ? FormatChange(*latency) : ""}));
  }
  const std::string rest =
      idle == 0 ? "" : absl::StrCat("The other ", idle, " found nothing to do.\n");
  return absl::StrCat(FormatTable("lrrrrrrl", table), rest, "\n");
}

std::string ListPrecisions(const std::vector<PrecisionRow>& rows) {
  std::vector<Row> table = {{"Precision", "Error", kChangeHeading}};
  for (const auto& [precision, error, latency] : rows) {
    table.push_back(
        {std::string(PrecisionName(precision)), FormatError(error), FormatChange(latency)});
  }
  return FormatSection("lrl", table);
}

std::string ListBestOptions(const Impact& impact) {
  const std::vector<std::string>& passes = impact.best.passes_to_disable;
  std::string text = absl::StrCat("The best options, for --config:\n\n", ConfigOf(impact));
  if (!passes.empty())
    absl::StrAppend(&text, "\nAdd --disable-pass ", absl::StrJoin(passes, ","), "\n");
  return text;
}

std::string ListSides(const Contrast& contrast) {
  const auto describe = [](const char* name, const Contrast::Side& side, double run_us) {
    return Extended(CostCells(name, side.costs), {absl::StrCat(side.threads), FormatTime(run_us)});
  };
  return FormatSection("lrrrrrrr",
                       {Extended(CostHeadings(""), {"Threads", "Run"}),
                        describe("baseline", contrast.before, contrast.latency.before_us()),
                        describe("model", contrast.after, contrast.latency.after_us)});
}

std::string ListOutputs(const std::vector<Contrast::Output>& outputs) {
  std::vector<Row> table = {{"Output", "Largest difference", "Relative 2-norm"}};
  for (const auto& [key, change, error] : outputs) {
    table.push_back(
        {key, change ? FormatError(*change) : "random", error ? FormatError(*error) : ""});
  }
  return FormatSection("lrr", table);
}

// The ops whose time changed most, and every other whose number did.
std::string ListOps(const std::vector<Contrast::Op>& ops) {
  std::vector<Row> table = {
      {"Op", "Nodes in baseline", "In model", "Time in baseline", "In model"}};
  for (const auto& [name, before, after] : ops) {
    const bool takes_time = before.microseconds + after.microseconds > 0;
    if (before.nodes == after.nodes && (table.size() > kMostRows || !takes_time)) continue;
    table.push_back({name, absl::StrCat(before.nodes), absl::StrCat(after.nodes),
                     FormatTime(before.microseconds), FormatTime(after.microseconds)});
  }
  return table.size() > 1 ? FormatTable("lrrrr", table) : "";
}

}  // namespace

std::string ToText(const Impact& impact) {
  const Advice advice = Advise(impact, Dialect::kCommandLine);
  return absl::StrCat(advice.summary, "\n", advice.timing, "\n", ListWarnings(advice.warnings),
                      ListFindings(advice.findings), ListInputs(impact.inputs),
                      ListHotSpots(impact), ListRows("Added in turn", impact.added),
                      ListRows("Left out", impact.left_out),
                      ListRows("JIT level", impact.jit_levels), ListPrecisions(impact.precisions),
                      ListBestOptions(impact));
}

std::string ToText(const Contrast& contrast) {
  return absl::StrCat(contrast.Summary(), "\n", ListWarnings(contrast.warnings),
                      ListInputs(contrast.inputs), ListSides(contrast),
                      ListOutputs(contrast.outputs), ListOps(contrast.ops));
}

}  // namespace planish::cli
