// Stops loading, compiling or running early.
//
// Long work calls Poll every few milliseconds. A stop unwinds as an exception does, and not as a
// status, since passes and plans take a failed status for a property of the graph and remember it.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/ambient.h"

namespace planish {

// What Poll throws and Cancellable catches.
struct Interrupted {
  absl::Status status;
};

class Cancellation {
 public:
  // The timeout counts from now. Any thread may raise the flag.
  explicit Cancellation(std::optional<double> timeout_seconds = std::nullopt,
                        const std::atomic<bool>* flag = nullptr);
  virtual ~Cancellation() = default;

  bool has_deadline() const { return deadline_ != Clock::time_point::max(); }
  // An error if the work is to stop. Any thread may ask.
  virtual absl::Status Check() const;
  // Whether Check may block, which pauses the work. No other thread may then wait for this one.
  virtual bool may_pause() const { return false; }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point deadline_ = Clock::time_point::max();
  const std::atomic<bool>* flag_;
};

// With null, the work in the scope is never cut off.
using CancellationScope = Ambient<const Cancellation>;

// Throws Interrupted if this thread's work is to stop. The caller must hold no lock that other runs
// need, and be inside no library that can't unwind.
inline void Poll() {
  const Cancellation* cancellation = CancellationScope::current();
  if (cancellation == nullptr) return;
  const absl::Status status = cancellation->Check();
  if (!status.ok()) throw Interrupted{status};
}

// For a loop whose turns are too short to poll in each.
class Poller {
 public:
  // `steps` counts operations of a few nanoseconds.
  void Advance(int64_t steps = 1) {
    steps_ += steps;
    if (steps_ < kStepsBetweenPolls) return;
    steps_ = 0;
    Poll();
  }

 private:
  static constexpr int64_t kStepsBetweenPolls = 1 << 14;

  int64_t steps_ = 0;
};

// A comparison for a sort that may be long.
template <typename Less>
auto Polling(Poller& poller, Less less) {
  return [&poller, less](const auto& a, const auto& b) {
    poller.Advance();
    return less(a, b);
  };
}

using RangeFn = absl::FunctionRef<void(int64_t begin, int64_t end)>;

// Calls `body` on consecutive slices of [begin, end), and polls before each. `cost` is roughly the
// nanoseconds that one index takes.
void ForEachSlice(int64_t begin, int64_t end, double cost, RangeFn body);

// Returns the Status or StatusOr that `work` does, or the error of a stop. Work that ends after its
// deadline fails too.
template <typename Work>
auto Cancellable(const Cancellation& cancellation, Work work) -> decltype(work()) {
  const CancellationScope scope(&cancellation);
  try {
    auto result = work();
    if (result.ok()) Poll();
    return result;
  } catch (const Interrupted& interrupted) {
    return interrupted.status;
  }
}

}  // namespace planish
