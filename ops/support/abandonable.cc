#include "ops/support/abandonable.h"

#include <pthread.h>
#include <sched.h>

#include <chrono>
#include <future>
#include <system_error>
#include <thread>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "core/cancellation.h"
#include "core/float_mode.h"

namespace planish {

absl::Status RunAbandonable(const std::function<absl::Status()>& work) {
  std::packaged_task<absl::Status()> task([work] {
    const ScopedKernelFloatMode float_mode;
    return work();
  });
  std::future<absl::Status> result = task.get_future();
  std::thread thread;
  try {
    thread = std::thread(std::move(task));
  } catch (const std::system_error&) {
    return work();
  }
  absl::Cleanup abandon = [&] {
    const sched_param no_priority = {};
    pthread_setschedparam(thread.native_handle(), SCHED_IDLE, &no_priority);
    thread.detach();
  };
  while (result.wait_for(std::chrono::milliseconds(5)) != std::future_status::ready) Poll();
  std::move(abandon).Cancel();
  thread.join();
  return result.get();
}

}  // namespace planish
