// What the CPU or the kernel counts for one thread.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "formats/report/trace.h"

namespace planish {

// In the terms of perf_event_open.
struct PerfEvent {
  const char* name;
  uint32_t type;
  uint64_t config;
};

// Cycles, instructions and cache misses.
absl::Span<const PerfEvent> HardwareEvents();

// For the thread that makes it. If it can't have all the events, it counts CPU time and page
// faults.
class ThreadCounters {
 public:
  explicit ThreadCounters(absl::Span<const PerfEvent> events);
  ThreadCounters(const ThreadCounters&) = delete;
  ThreadCounters& operator=(const ThreadCounters&) = delete;
  ~ThreadCounters() { Close(); }

  // Why it does not have the events.
  const absl::Status& refusal() const { return refusal_; }
  const std::vector<std::string>& names() const { return names_; }
  Counts Read() const;

 private:
  void Close();

  // The first leads the group.
  std::vector<int> descriptors_;
  std::vector<std::string> names_;
  absl::Status refusal_;
};

}  // namespace planish
