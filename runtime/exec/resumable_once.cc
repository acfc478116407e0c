#include "runtime/exec/resumable_once.h"

#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <exception>
#include <system_error>
#include <thread>
#include <tuple>
#include <utility>

#include "core/cancellation.h"

namespace planish {
namespace {

constexpr std::chrono::milliseconds kTimeBetweenPolls(5);

thread_local double paused_seconds = 0;

}  // namespace

// To its work it is a cancellation that pauses.
class ResumableOnce::Coroutine : public Cancellation {
 public:
  explicit Coroutine(const std::function<void()>& work) : thread_(&Coroutine::Main, this, work) {}

  ~Coroutine() override {
    Enter(State::kAbandoned, std::lock_guard(mutex_));
    thread_.join();
  }

  // A forked process lacks the thread.
  bool is_orphaned() const { return process_ != getpid(); }

  // Returns what the work threw, once it has ended. Throws Interrupted once it has paused.
  std::exception_ptr Resume() {
    std::unique_lock lock(mutex_);
    if (state_ == State::kPaused) Enter(State::kRunning, lock);
    const Cancellation* caller = CancellationScope::current();
    while (!changed_.wait_for(lock, kTimeBetweenPolls, [&] { return state_ == State::kEnded; })) {
      lock.unlock();
      const absl::Status status = caller != nullptr ? caller->Check() : absl::OkStatus();
      lock.lock();
      if (status.ok() || state_ == State::kEnded) continue;
      state_ = State::kPausing;
      changed_.wait(lock, [&] { return state_ != State::kPausing; });
      throw Interrupted{status};
    }
    return exception_;
  }

 private:
  enum class State { kRunning, kPausing, kPaused, kAbandoned, kEnded };

  bool may_pause() const override { return true; }

  absl::Status Check() const override {
    std::unique_lock lock(mutex_);
    if (state_ == State::kPausing) {
      const Stopwatch pause;
      Enter(State::kPaused, lock);
      changed_.wait(lock, [&] { return state_ != State::kPaused; });
      paused_seconds += pause.seconds();
    }
    return state_ == State::kAbandoned ? absl::CancelledError() : absl::OkStatus();
  }

  void Main(const std::function<void()>& work) {
    try {
      const CancellationScope scope(this);
      work();
    } catch (...) {
      exception_ = std::current_exception();
    }
    Enter(State::kEnded, std::lock_guard(mutex_));
  }

  void Enter(State state, const auto& /*lock*/) const {
    state_ = state;
    changed_.notify_all();
  }

  const pid_t process_ = getpid();
  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  mutable State state_ = State::kRunning;
  std::exception_ptr exception_;
  std::thread thread_;
};

ResumableOnce::ResumableOnce() = default;

ResumableOnce::~ResumableOnce() {
  if (coroutine_ != nullptr && coroutine_->is_orphaned()) std::ignore = coroutine_.release();
}

void ResumableOnce::Finish(const std::function<void()>& work) {
  std::unique_lock turn(turn_, std::defer_lock);
  while (!turn.try_lock_for(kTimeBetweenPolls)) Poll();
  if (is_done_) return;
  if (coroutine_ != nullptr && coroutine_->is_orphaned()) std::ignore = coroutine_.release();

  // Most work is never cancelled, so without a deadline only a second attempt gets a thread.
  const Cancellation* caller = CancellationScope::current();
  const bool is_retry = std::exchange(has_started_, true);
  if (coroutine_ == nullptr && caller != nullptr && (caller->has_deadline() || is_retry)) {
    try {
      coroutine_ = std::make_unique<Coroutine>(work);
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the caller does the work
    }
  }
  if (coroutine_ == nullptr) {
    work();
  } else {
    const std::exception_ptr exception = coroutine_->Resume();
    coroutine_ = nullptr;
    if (exception) std::rethrow_exception(exception);
  }
  is_done_.store(true, std::memory_order_release);
}

double WorkStopwatch::PausedSeconds() { return paused_seconds; }

}  // namespace planish
