#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/option_names.h"
#include "formats/report/json.h"
#include "formats/report/trace.h"

namespace planish {
namespace {

template <typename Range>
Json Spellings(const Range& items) {
  std::vector<Json> texts;
  texts.reserve(items.size());
  for (const auto& item : items) texts.emplace_back(item.ToString());
  return Json::Array(texts);
}

Json::Members DetailsOf(const TraceEvent& event, const Trace& trace) {
  const TraceSite& site = *event.site;
  Json::Members details = {{"op", site.op}};
  if (site.origins.size() > 1) details.emplace_back("nodes", Spellings(site.origins));
  if (trace.has_shapes()) {
    details.insert(details.end(), {{"inputs", Spellings(site.input_types)},
                                   {"outputs", Spellings(site.output_types)},
                                   {"bytes", site.bytes},
                                   {"flops", site.flops}});
  }
  for (size_t i = 0; i < trace.counters.size(); ++i) {
    details.emplace_back(trace.counters[i], event.counts[i]);
  }
  return details;
}

}  // namespace

std::string SerializeChromeTrace(const Trace& trace) {
  constexpr std::array kCategories = {"op", "cluster", "compiled"};
  const auto microseconds = [](int64_t nanoseconds) {
    return static_cast<double>(nanoseconds) / 1e3;
  };
  // An event at a time, since a long loop leaves a great many.
  std::string text = R"({"displayTimeUnit":"ns","traceEvents":[)";
  int threads = 1;
  for (const TraceEvent& event : trace.events) {
    threads = std::max(threads, event.thread + 1);
    const Json entry = Json::Object({{"name", event.site->name},
                                     {"cat", kCategories[static_cast<int>(event.site->kind)]},
                                     {"ph", "X"},
                                     {"pid", 1},
                                     {"tid", event.thread + 1},
                                     {"ts", microseconds(event.start_ns)},
                                     {"dur", microseconds(event.end_ns - event.start_ns)},
                                     {"args", Json::Object(DetailsOf(event, trace))}});
    absl::StrAppend(&text, "\n", entry.ToLine(), ",");
  }
  for (int thread = 0; thread < threads; ++thread) {
    const std::string name = thread == 0 ? "caller" : absl::StrCat("worker ", thread);
    const Json entry = Json::Object({{"name", "thread_name"},
                                     {"ph", "M"},
                                     {"pid", 1},
                                     {"tid", thread + 1},
                                     {"args", Json::Object({{"name", name}})}});
    absl::StrAppend(&text, "\n", entry.ToLine(), thread + 1 < threads ? "," : "");
  }
  const Json facts = Json::Object(
      {{"level", std::string(NameOf(trace.level))}, {"notes", Json::ArrayOf(trace.notes)}});
  return absl::StrCat(text, "\n],\"otherData\":", facts.ToLine(), "}\n");
}

}  // namespace planish
