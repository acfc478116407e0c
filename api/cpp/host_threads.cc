#include "api/cpp/host_threads.h"

#include <memory>
#include <mutex>
#include <shared_mutex>
#include <utility>

namespace planish {
namespace {

// It outlives its loop in the tasks that start too late.
class Invitation {
 public:
  explicit Invitation(absl::FunctionRef<void(int)> task) : task_(task) {}

  void Accept(int index) {
    const std::shared_lock lock(mutex_);
    if (is_open_) task_(index);
  }
  // Waits for the threads that have accepted the work.
  void Withdraw() {
    const std::lock_guard lock(mutex_);
    is_open_ = false;
  }

 private:
  const absl::FunctionRef<void(int)> task_;
  std::shared_mutex mutex_;
  bool is_open_ = true;
};

}  // namespace

HostThreads AdaptThreadPool(v1::ThreadPool pool) {
  const int count = pool.threads;
  return {count, [pool = std::move(pool)](absl::FunctionRef<void(int)> task) {
            const auto invitation = std::make_shared<Invitation>(task);
            try {
              for (int index = 1; index < pool.threads; ++index) {
                pool.schedule([invitation, index] { invitation->Accept(index); });
              }
            } catch (...) {  // NOLINT(bugprone-empty-catch): this thread does the others' share.
            }
            task(0);
            invitation->Withdraw();
          }};
}

}  // namespace planish
