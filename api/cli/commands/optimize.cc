// planish optimize: an optimized graph for TensorFlow, and what each pass did to it.

#include <iostream>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "api/cli/commands/commands.h"
#include "api/cli/output/report.h"
#include "api/cli/steps/exported_model.h"
#include "api/report/optimization_json.h"
#include "core/status.h"

namespace planish::cli {
namespace {

Json ToJson(const Export& written) {
  Json::Members report = DescribeExport(written.exported, written.format);
  report.emplace_back("verified", DescribeVerified(written.verified));
  return Json::Object(report);
}

std::string ListVerified(const Export& written) {
  std::string text;
  for (const auto& [key, verification] : written.verified) {
    absl::StrAppendFormat(&text, "Verified %d output%s%s; the largest difference is %.2g",
                          verification.compared, verification.compared == 1 ? "" : "s",
                          key.empty() ? "" : " of " + key, verification.largest_difference);
    if (verification.random > 0)
      absl::StrAppend(&text, ". Random, so not compared: ", verification.random);
    text += "\n";
  }
  return text;
}

std::string ToText(const Export& written) {
  constexpr size_t kMaxShown = 10;
  const OptimizationReport& report = written.exported.report;
  std::vector<Row> names;
  for (const auto& [role, key, name] : UnwrittenNames(written.exported.model, written.format))
    names.push_back({role, key, name});
  std::vector<Row> rows = {{"Pass", "Runs", "ms", "Nodes removed", "Counters"}};
  std::vector<Row> refusals;
  for (const PassStatistics& pass : report.passes) {
    rows.push_back({pass.name, absl::StrCat(pass.runs), absl::StrFormat("%.2f", pass.milliseconds),
                    absl::StrCat(pass.nodes_removed),
                    absl::StrJoin(pass.counters, ", ", absl::PairFormatter(": "))});
    for (const std::string& refusal : absl::MakeConstSpan(pass.refusals).subspan(0, kMaxShown)) {
      refusals.push_back({pass.name, refusal});
    }
    if (pass.refusals.size() > kMaxShown) {
      refusals.push_back({pass.name, absl::StrCat("and ", pass.refusals.size() - kMaxShown,
                                                  " more; --explain lists all")});
    }
  }
  return absl::StrCat(FormatTable("lrrrl", rows), refusals.empty() ? "" : "\nLeft as it was\n",
                      FormatTable("ll", refusals, "  "),
                      names.empty() ? "" : "\nNames in the graph\n",
                      FormatTable("lll", names, "  "),
                      absl::StrFormat("\n%d nodes before, %d after, in %.1f ms\n",
                                      report.nodes_before, report.nodes_after, report.milliseconds),
                      ListVerified(written));
}

}  // namespace

absl::Status Optimize(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Export written, WriteOptimized(arguments));
  std::cout << (arguments.json ? ToJson(written).ToString() : ToText(written));
  return absl::OkStatus();
}

}  // namespace planish::cli
