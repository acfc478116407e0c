#include "api/impact/page.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "api/impact/hot_spots.h"
#include "api/impact/impact_json.h"
#include "api/impact/machine_limits.h"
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
constexpr const char* kImpactScript =
#include "api/impact/page/impact.js.inc"
    ;
constexpr const char* kContrastScript =
#include "api/impact/page/contrast.js.inc"
    ;

Json DescribeGraph(const std::vector<Drawing::Box>& drawing) {
  std::vector<Json> boxes;
  boxes.reserve(drawing.size());
  for (const Drawing::Box& box : drawing) {
    boxes.push_back(Json::Object({{"name", ReadableName(box.name)},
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
    events.push_back(Json::Object({{"name", ReadableName(event.site->name)},
                                   {"op", event.site->op},
                                   {"thread", event.thread},
                                   {"depth", event.depth},
                                   {"start", event.start_ns},
                                   {"end", event.end_ns}}));
  }
  return Json::Object({{"events", Json::Array(events)}, {"all", std::ssize(trace.events)}});
}

// The shortest of a few, which is the least likely to have been preempted.
absl::StatusOr<Trace> TraceOneRun(Configuration& configuration) {
  constexpr int kTries = 5;
  Trace shortest;
  int64_t least_ns = INT64_MAX;
  for (int i = 0; i < kTries; ++i) {
    Trace trace;
    const Stopwatch clock;
    RETURN_IF_ERROR(configuration.Run({.trace_level = TraceLevel::kSoftware, .trace = &trace}));
    if (const int64_t nanoseconds = clock.nanoseconds(); nanoseconds < least_ns) {
      least_ns = nanoseconds;
      shortest = std::move(trace);
    }
  }
  return shortest;
}

std::string FillPage(const Json& data, const char* own_script) {
  // Without a '<', no name can end the element that holds the data.
  const std::string inert = absl::StrReplaceAll(data.ToLine(), {{"<", "\\u003c"}});
  const std::string script = absl::StrCat(kScript, own_script);
  return absl::StrReplaceAll(kPage,
                             {{"/*STYLE*/", kStyle}, {"/*DATA*/", inert}, {"/*SCRIPT*/", script}});
}

}  // namespace

absl::StatusOr<std::string> MakeImpactPage(const std::string& title, const Impact& impact,
                                           const Workload& workload, const Recipe& recipe,
                                           Dialect dialect) {
  ASSIGN_OR_RETURN(const auto before, Configuration::Make(workload, {AsWritten(recipe.options)}));
  ASSIGN_OR_RETURN(const auto after, Configuration::Make(workload, recipe));
  ASSIGN_OR_RETURN(Trace trace, TraceOneRun(*after));
  ThreadPool pool(impact.threads);
  ASSIGN_OR_RETURN(const double bandwidth, MeasurePeakBandwidth(pool));
  return FillPage(Json::Object({{"title", title},
                                {"report", ToJson(impact, dialect)},
                                {"before", DescribeGraph(Drawing(before->planned()).boxes)},
                                {"after", DescribeGraph(Drawing(after->planned()).boxes)},
                                {"timeline", DescribeTimeline(std::move(trace))},
                                {"peak_gflops", MeasurePeakGflops(pool)},
                                {"peak_gb_per_s", bandwidth}}),
                  kImpactScript);
}

std::string MakeContrastPage(const std::string& title, const Contrast& contrast) {
  return FillPage(Json::Object({{"title", title},
                                {"report", ToJson(contrast)},
                                {"before", DescribeGraph(contrast.before.boxes)},
                                {"after", DescribeGraph(contrast.after.boxes)}}),
                  kContrastScript);
}

}  // namespace planish
