#include "api/impact/timer.h"

#include <cmath>
#include <fstream>

#include "core/status.h"
#include "core/stopwatch.h"

namespace planish {
namespace {

// How long this thread has been ready to run but without a CPU, or 0 if the system won't say.
double SecondsInRunQueue() {
  int64_t running_ns = 0;
  int64_t waiting_ns = 0;
  std::ifstream("/proc/thread-self/schedstat") >> running_ns >> waiting_ns;
  return static_cast<double>(waiting_ns) / 1e9;
}

absl::StatusOr<Comparison> Time(double seconds, Configuration& before, Configuration& after) {
  const Stopwatch clock;
  const double waited_before = SecondsInRunQueue();
  const auto is_done = [&](const Comparison& so_far) {
    return so_far.IsSettled() || clock.seconds() >= seconds;
  };
  ASSIGN_OR_RETURN(Comparison comparison, CompareTimes([&] { return before.Sample(); },
                                                       [&] { return after.Sample(); }, is_done));
  comparison.wait_share = (SecondsInRunQueue() - waited_before) / clock.seconds();
  return comparison;
}

}  // namespace

absl::StatusOr<Timer> TimeForAtMost(double seconds) {
  if (!std::isfinite(seconds)) return InvalidArgument("seconds: ", seconds, " is not finite");
  return std::bind_front(Time, seconds);
}

}  // namespace planish
