#include "api/cli/steps/observations.h"

#include <algorithm>
#include <iostream>

#include "absl/strings/str_format.h"
#include "api/cli/output/report.h"
#include "api/report/profile_json.h"
#include "core/file.h"
#include "core/option_names.h"
#include "core/status.h"

namespace planish::cli {
namespace {

constexpr size_t kMaxRows = 15;

std::string ListProfile(const char* heading, const std::vector<ProfileRow>& rows,
                        const Profile& profile) {
  if (rows.empty()) return "";
  double total = 0;
  for (const auto& [kernel, totals] : profile.kernels) total += totals.nanoseconds;
  const auto runs = static_cast<double>(profile.runs);
  std::vector<Row> table = {{"Share", "us a run", "Count", "GFLOP/s", "Moved", "GB/s", heading}};
  for (const auto& [name, op, totals] : absl::MakeSpan(rows).subspan(0, kMaxRows)) {
    table.push_back({absl::StrFormat("%.1f%%", 100 * totals.nanoseconds / std::max(total, 1.0)),
                     absl::StrFormat("%.1f", totals.nanoseconds / 1e3 / runs),
                     absl::StrCat(totals.count),
                     absl::StrFormat("%.1f", PerNanosecond(totals.flops, totals)),
                     FormatBytes(totals.bytes / profile.runs),
                     absl::StrFormat("%.1f", PerNanosecond(totals.bytes, totals)),
                     op.empty() ? name : absl::StrCat(name, " (", op, ")")});
  }
  const std::string rest = rows.size() > kMaxRows
                               ? absl::StrCat("and ", rows.size() - kMaxRows, " more, in --json\n")
                               : "";
  return absl::StrCat("\n", FormatTable("rrrrrrl", table), rest);
}

void AddProfile(Session& session, Observations& observations) {
  const ProfilingMode mode = session.profiling();
  const Profile profile = session.TakeProfile();
  observations.json.emplace_back("profile", DescribeProfile(profile, mode, session.module()));
  std::string& text = observations.text;
  if ((mode & kProfileOperations) != 0) {
    text += ListProfile("Op", SumByOp(profile), profile);
    text += ListProfile("Node", SumByNode(profile), profile);
  }
  if ((mode & kProfileMethods) != 0) {
    text += ListProfile("Function", SumByFunction(profile, session.module()), profile);
    text += ListProfile("Name scope", SumByScope(profile), profile);
  }
  if ((mode & kProfileBandwidth) != 0) {
    text += ListProfile("Node, by bytes moved", RankByBytes(profile), profile);
  }
}

std::string ListLongestEvents(Trace trace) {
  std::ranges::stable_sort(trace.events, {},
                           [](const TraceEvent& event) { return event.start_ns - event.end_ns; });
  std::vector<Row> table = {{"us"}};
  table[0].insert(table[0].end(), trace.counters.begin(), trace.counters.end());
  table[0].push_back(absl::StrCat("The longest of ", trace.events.size(), " events"));
  for (const TraceEvent& event : absl::MakeSpan(trace.events).subspan(0, kMaxRows)) {
    const auto nanoseconds = static_cast<double>(event.end_ns - event.start_ns);
    Row& row = table.emplace_back(Row{absl::StrFormat("%.1f", nanoseconds / 1e3)});
    for (size_t i = 0; i < trace.counters.size(); ++i) row.push_back(absl::StrCat(event.counts[i]));
    row.push_back(absl::StrCat(event.site->name, " (", event.site->op, ")"));
  }
  return "\n" + FormatTable(std::string(1 + trace.counters.size(), 'r') + "l", table);
}

}  // namespace

absl::StatusOr<Observations> TakeObservations(const Arguments& arguments, PreparedModel& model) {
  const Trace& trace = model.trace;
  if (!arguments.chrome_trace.empty()) {
    RETURN_IF_ERROR(WriteFile(arguments.chrome_trace, SerializeChromeTrace(trace)));
  }
  if (!arguments.run_metadata.empty()) {
    ASSIGN_OR_RETURN(const std::string bytes, SerializeRunMetadata(trace));
    RETURN_IF_ERROR(WriteFile(arguments.run_metadata, bytes));
  }
  for (const std::string& note : trace.notes) std::cerr << "planish: " << note << "\n";

  Observations observations;
  if (trace.level != TraceLevel::kNone) {
    observations.json.emplace_back("trace",
                                   Json::Object({{"level", std::string(NameOf(trace.level))},
                                                 {"events", std::ssize(trace.events)},
                                                 {"counters", Json::ArrayOf(trace.counters)},
                                                 {"notes", Json::ArrayOf(trace.notes)}}));
    observations.text = ListLongestEvents(trace);
  }
  if ((model.session->profiling() & kProfileTimes) != 0) AddProfile(*model.session, observations);
  return observations;
}

}  // namespace planish::cli
