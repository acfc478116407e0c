#include "api/python/gil.h"

#include <unistd.h>

#include <chrono>
#include <ctime>

#include "core/stopwatch.h"

namespace planish::python {
namespace {

// A small run ends before this many checks, and so never reads the clock.
constexpr int64_t kChecksBeforeClock = 4;
constexpr int64_t kMillisecondsBetweenChecks = 50;
// A forked process inherits the count of calls without their threads.
constexpr double kMaxSecondsToWaitAtExit = 3;

std::atomic<bool> is_exiting = false;
std::atomic<int> calls_under_way = 0;

// The coarse clock costs a fraction of what the exact one does.
int64_t CoarseMilliseconds() {
  timespec now = {};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
}

}  // namespace

Interruption::Interruption(std::optional<double> timeout_seconds)
    : Cancellation(timeout_seconds, &is_exiting) {
  ++calls_under_way;
}

Interruption::~Interruption() { --calls_under_way; }

absl::Status Interruption::Check() const {
  if (std::this_thread::get_id() == caller_ && ++checks_ > kChecksBeforeClock && !has_raised_)
    RunHandlersIfDue();
  return has_raised_ ? absl::CancelledError("interrupted") : Cancellation::Check();
}

void Interruption::RunHandlersIfDue() const {
  const int64_t now = CoarseMilliseconds();
  if (now < next_check_ms_) return;
  const bool is_first = std::exchange(next_check_ms_, now + kMillisecondsBetweenChecks) == 0;
  // Only the main thread has handlers, and another might wait long for the GIL.
  if (is_first || gettid() != getpid()) return;
  if (const nb::gil_scoped_acquire gil; gil) has_raised_ = PyErr_CheckSignals() != 0;
}

void StopWorkAtExit() {
  is_exiting = false;
  Py_AtExit([] {
    is_exiting = true;
    for (const Stopwatch wait; calls_under_way > 0 && wait.seconds() < kMaxSecondsToWaitAtExit;) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  });
}

}  // namespace planish::python
