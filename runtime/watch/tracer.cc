#include "runtime/watch/tracer.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <iterator>
#include <utility>

#include "absl/strings/str_cat.h"
#include "runtime/exec/trace_sites.h"

namespace planish {
namespace {

constexpr size_t kUsualEvents = 512;

std::atomic<uint64_t> tracers_made = 0;

void AddDifference(const Counts& end, const Counts& start, Counts& sum) {
  for (size_t i = 0; i < sum.size(); ++i) sum[i] += end[i] - start[i];
}

std::vector<TraceEvent> Merged(std::vector<TraceEvent> a, std::vector<TraceEvent> b) {
  if (a.empty()) return b;
  std::vector<TraceEvent> merged;
  merged.reserve(a.size() + b.size());
  std::merge(std::move_iterator(a.begin()), std::move_iterator(a.end()),
             std::move_iterator(b.begin()), std::move_iterator(b.end()), std::back_inserter(merged),
             [](const TraceEvent& first, const TraceEvent& second) {
               return std::pair(first.start_ns, first.depth) <
                      std::pair(second.start_ns, second.depth);
             });
  return merged;
}

}  // namespace

Tracer::Tracer(TraceLevel level, absl::Span<const PerfEvent> events)
    : serial_(++tracers_made),
      counts_(level != TraceLevel::kSoftware),
      events_(events),
      trace_{.level = level} {
  trace_.unix_start_ns =
      std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  const std::optional<ThreadCounters>& counters = ThisThread().counters;
  if (!counters) return;
  trace_.counters = counters->names();
  if (counters->refusal().ok()) return;
  events_ = {};
  trace_.notes.push_back(absl::StrCat(counters->refusal().message(),
                                      "; recording thread CPU time and page faults instead"));
}

absl::Status Tracer::ObserveStep(const ObservedStep& step, const KernelArgs& args, RunKernel run) {
  absl::Status status;
  SiteUpdate update(step, args);
  TraceEvent* event = Measure(depth_++, /*with_helpers=*/true, [&] { status = run(args); });
  --depth_;
  std::shared_ptr<const TraceSite> site = std::move(update).Finish();
  if (event != nullptr) event->site = std::move(site);
  return status;
}

void Tracer::ObservePart(const ObservedPart& part, absl::FunctionRef<void()> run) {
  TraceEvent* event = Measure(depth_, /*with_helpers=*/part.part.side_by_side == 1, run);
  if (event != nullptr) event->site = part.site;
}

void Tracer::Observe(absl::FunctionRef<void()> run_chunk) {
  if (!counts_) return run_chunk();
  const Thread& thread = ThisThread();
  if (thread.index == 0) return run_chunk();
  const Counts start = Read(thread, /*with_helpers=*/false);
  run_chunk();
  const Counts end = Read(thread, /*with_helpers=*/false);
  const std::lock_guard lock(mutex_);
  AddDifference(end, start, helped_);
}

TraceEvent* Tracer::Measure(int depth, bool with_helpers, absl::FunctionRef<void()> run) {
  Thread& thread = ThisThread();
  const size_t position = thread.events.size();
  if (position >= kMaxEvents && depth > 0) {
    ++thread.dropped;
    run();
    return nullptr;
  }
  thread.events.push_back({.thread = thread.index, .depth = depth});
  const Counts start = Read(thread, with_helpers);
  thread.events.back().start_ns = clock_.nanoseconds();
  run();
  TraceEvent& event = thread.events[position];
  event.end_ns = clock_.nanoseconds();
  AddDifference(Read(thread, with_helpers), start, event.counts);
  return &event;
}

Tracer::Thread& Tracer::ThisThread() {
  thread_local std::pair<uint64_t, Thread*> last;
  if (last.first == serial_) return *last.second;
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = threads_.try_emplace(std::this_thread::get_id());
  Thread& thread = entry->second;
  if (is_new) {
    thread.index = static_cast<int>(threads_.size()) - 1;
    thread.events.reserve(kUsualEvents);
    if (counts_) thread.counters.emplace(events_);
  }
  last = {serial_, &thread};
  return thread;
}

Counts Tracer::Read(const Thread& thread, bool with_helpers) {
  // A thread that alone was refused would count other things than the rest.
  if (!thread.counters || thread.counters->names() != trace_.counters) return {};
  Counts counts = thread.counters->Read();
  const std::lock_guard lock(mutex_);
  if (with_helpers) AddDifference(helped_, {}, counts);
  return counts;
}

Trace Tracer::Finish() && {
  int64_t dropped = 0;
  for (auto& [id, thread] : threads_) {
    dropped += thread.dropped;
    // An event that was interrupted has neither an end nor a site.
    std::erase_if(thread.events, [](const TraceEvent& event) { return event.site == nullptr; });
    trace_.events = Merged(std::move(trace_.events), std::move(thread.events));
  }
  if (dropped > 0) {
    trace_.notes.push_back(
        absl::StrCat(dropped, " inner events are left out, after the first ", kMaxEvents));
  }
  return std::move(trace_);
}

}  // namespace planish
