// Records the trace of one run.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "core/stopwatch.h"
#include "runtime/exec/step_observer.h"
#include "runtime/watch/thread_counters.h"

namespace planish {

// Make it and destroy it on the run's thread.
class Tracer : public StepObserver, private ChunkObserver {
 public:
  // On one thread.
  static constexpr size_t kMaxEvents = size_t{1} << 20;

  explicit Tracer(TraceLevel level, absl::Span<const PerfEvent> events = HardwareEvents());

  absl::Status ObserveStep(const ObservedStep& step, const KernelArgs& args,
                           RunKernel run) override;
  void ObservePart(const ObservedPart& part, absl::FunctionRef<void()> run) override;

  Trace Finish() &&;

 private:
  // Only its own thread touches it during the run, so recording takes no lock.
  struct alignas(64) Thread {
    int index;
    std::optional<ThreadCounters> counters;
    // In the order of their starts.
    std::vector<TraceEvent> events;
    int64_t dropped = 0;
  };

  void Observe(absl::FunctionRef<void()> run_chunk) override;
  // The event, which has no site yet, or null if it was dropped.
  TraceEvent* Measure(int depth, bool with_helpers, absl::FunctionRef<void()> run);
  Thread& ThisThread();
  Counts Read(const Thread& thread, bool with_helpers);

  // Unlike an address, it is never used again.
  const uint64_t serial_;
  const Stopwatch clock_;
  const bool counts_;
  absl::Span<const PerfEvent> events_;
  int depth_ = 0;

  std::mutex mutex_;
  std::map<std::thread::id, Thread> threads_;
  // What other threads have counted in the chunks that they took.
  Counts helped_ = {};
  Trace trace_;
};

}  // namespace planish
