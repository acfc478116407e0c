#include "api/impact/page.h"

#include <algorithm>

#include "absl/strings/str_replace.h"
#include "api/impact/impact_json.h"
#include "api/impact/machine_limits.h"
#include "api/report/profile_json.h"
#include "core/status.h"
#include "core/stopwatch.h"
#include "formats/report/drawing.h"

namespace planish {
namespace {

constexpr const char* kPage =
#include "api/impact/page/page.html.inc"
    ;
constexpr const char* kStyle =
#include "api/impact/page/style.css.inc"
    ;
constexpr const char* kScript =
#include "api/impact/page/elements.js.inc"
#include "api/impact/page/graph.js.inc"
#include "api/impact/page/sections.js.inc"
    ;

Json ToJson(const Drawing& drawing) {
  std::vector<Json> boxes;
  boxes.reserve(drawing.boxes.size());
  for (const Drawing::Box& box : drawing.boxes) {
    boxes.push_back(Json::Object({{"name", box.name},
                                  {"op", box.op},
                                  {"types", box.types},
                                  {"function", box.function},
                                  {"cluster", box.cluster},
                                  {"inputs", Json::ArrayOf(box.inputs)}}));
  }
  return Json::Array(boxes);
}

// The longest events, which are all that a page can show.
Json DescribeTimeline(Trace trace) {
  constexpr size_t kMaxEvents = 4000;
  std::ranges::stable_sort(trace.events, {},
                           [](const TraceEvent& event) { return event.start_ns - event.end_ns; });
  std::vector<Json> events;
  for (const TraceEvent& event : absl::MakeSpan(trace.events).subspan(0, kMaxEvents)) {
    events.push_back(Json::Object({{"name", event.site->name},
                                   {"op", event.site->op},
                                   {"thread", event.thread},
                                   {"depth", event.depth},
                                   {"start", event.start_ns},
                                   {"end", event.end_ns}}));
  }
  return Json::Object({{"events", Json::Array(events)}, {"all", std::ssize(trace.events)}});
}

}  // namespace

absl::StatusOr<std::string> MakeImpactPage(const std::string& title, const Impact& impact,
                                           const Workload& workload,
                                           const SessionOptions& options) {
  constexpr double kSecondsOfProfile = 0.3;
  SessionOptions profiling = options;
  profiling.profiling = kProfileOperations;
  ASSIGN_OR_RETURN(const auto before, Configuration::Make(workload, AsWritten(options)));
  ASSIGN_OR_RETURN(const auto after, Configuration::Make(workload, profiling));
  after->session().TakeProfile();
  for (const Stopwatch clock; clock.seconds() < kSecondsOfProfile;) RETURN_IF_ERROR(after->Run());
  Trace trace;
  RETURN_IF_ERROR(after->Run({.trace_level = TraceLevel::kSoftware, .trace = &trace}));
  const Profile profile = after->session().TakeProfile();

  ThreadPool pool(impact.threads);
  ASSIGN_OR_RETURN(const double bandwidth, MeasurePeakBandwidth(pool));
  const Json data = Json::Object({{"title", title},
                                  {"impact", ToJson(impact)},
                                  {"before", ToJson(Drawing(before->planned()))},
                                  {"after", ToJson(Drawing(after->planned()))},
                                  {"timeline", DescribeTimeline(std::move(trace))},
                                  {"runs", profile.runs},
                                  {"kernels", ToJson(SumByNode(profile))},
                                  {"peak_gflops", MeasurePeakGflops(pool)},
                                  {"peak_gb_per_s", bandwidth}});
  // Without a '<', no name can end the element that holds the data.
  const std::string inert = absl::StrReplaceAll(data.ToLine(), {{"<", "\\u003c"}});
  return absl::StrReplaceAll(kPage,
                             {{"/*STYLE*/", kStyle}, {"/*DATA*/", inert}, {"/*SCRIPT*/", kScript}});
}

}  // namespace planish
