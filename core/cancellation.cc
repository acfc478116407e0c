#include "core/cancellation.h"

#include <algorithm>

namespace planish {
namespace {

// Short enough to stop in time when a cost is a hundred times too low.
constexpr double kSliceNanoseconds = 2e6;
// The clock counts to 292 years.
constexpr double kForeverSeconds = 1e9;

}  // namespace

Cancellation::Cancellation(std::optional<double> timeout_seconds, const std::atomic<bool>* flag)
    : flag_(flag) {
  if (!timeout_seconds || !(*timeout_seconds < kForeverSeconds)) return;
  const std::chrono::duration<double> timeout(std::max(*timeout_seconds, 0.0));
  deadline_ = Clock::now() + std::chrono::ceil<Clock::duration>(timeout);
}

absl::Status Cancellation::Check() const {
  if (flag_ != nullptr && flag_->load(std::memory_order_relaxed)) {
    return absl::CancelledError("the run was cancelled");
  }
  if (has_deadline() && Clock::now() >= deadline_) {
    return absl::DeadlineExceededError("the run passed its deadline");
  }
  return absl::OkStatus();
}

void ForEachSlice(int64_t begin, int64_t end, double cost, RangeFn body) {
  int64_t slice = end - begin;
  if (CancellationScope::current() != nullptr &&
      cost * static_cast<double>(slice) > kSliceNanoseconds) {
    slice = std::max<int64_t>(static_cast<int64_t>(kSliceNanoseconds / cost), 1);
  }
  for (; begin < end; begin += slice) {
    Poll();
    body(begin, std::min(begin + slice, end));
  }
}

}  // namespace planish
