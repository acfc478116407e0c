#include "core/thread_pool.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <chrono>
#include <exception>
#include <mutex>
#include <system_error>
#include <tuple>
#include <utility>

#include "core/character_meter.h"
#include "core/float_mode.h"
#include "core/shape.h"

namespace planish {
namespace {

// Several chunks a thread, so that one slow thread does not hold up the rest.
constexpr int64_t kChunksPerThread = 8;
constexpr auto kSpinTime = std::chrono::microseconds(500);
constexpr int kSpinsBetweenChecks = 128;

void Pause() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#else
  __builtin_arm_yield();
#endif
}

// Linux may start a worker on the caller's core, and leave the two taking turns there for tens of
// milliseconds while another core idles.
void LeaveCore(int core, int threads) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 || CPU_COUNT(&allowed) < threads) return;
  cpu_set_t others = allowed;
  CPU_CLR(core, &others);
  if (sched_setaffinity(0, sizeof others, &others) == 0)
    sched_setaffinity(0, sizeof allowed, &allowed);
}

// How many forks lie between this process and the one that first asked.
int CountForks() {
  static int forks = 0;
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { ++forks; });
  return forks;
}

}  // namespace

ThreadPool::ThreadPool(int threads) : ThreadPool(HostThreads{threads}) {
  if (threads_ > 1) StartWorkers();
}

ThreadPool::ThreadPool(HostThreads host)
    : threads_(std::max(host.count, 1)), chunks_(threads_), host_(std::move(host)) {}

ThreadPool::~ThreadPool() {
  if (workers_ == nullptr || forks_at_start_ != CountForks()) {
    std::ignore = workers_.release();
    return;
  }
  stopping_ = true;
  ++generation_;
  generation_.notify_all();
  for (std::thread& worker : *workers_) worker.join();
}

void ThreadPool::StartWorkers() {
  // The parent's threads can be neither joined nor detached.
  std::ignore = workers_.release();
  workers_ = std::make_unique<std::vector<std::thread>>();
  forks_at_start_ = CountForks();
  for (int index = 1; index < threads_; ++index) {
    try {
      workers_->emplace_back([this, index] { WorkerMain(index); });
    } catch (const std::system_error&) {
      break;
    }
  }
}

void ThreadPool::ParallelFor(int64_t count, double cost, RangeFn body) {
  if (count <= 0) return;
  const double worthwhile = static_cast<double>(count) * cost / kMinChunkNanoseconds;
  const int64_t most = std::min(count, kChunksPerThread * threads());
  int64_t chunks = worthwhile < static_cast<double>(most) ? static_cast<int64_t>(worthwhile) : most;
  if (threads_ == 1 || chunks < 2) return ForEachSlice(0, count, cost, body);
  const Cancellation* cancellation = CancellationScope::current();
  if (cancellation != nullptr && cancellation->may_pause()) return RunInRounds(count, cost, body);
  if (busy_.exchange(true, std::memory_order_acquire)) return ForEachSlice(0, count, cost, body);
  if (chunks > threads()) chunks -= chunks % threads();

  // An exception must neither end a worker nor leave this function while they work.
  std::once_flag has_thrown;
  std::exception_ptr exception;
  CharacterMeter* const meter = Ambient<CharacterMeter>::current();
  const auto guarded = [&](int64_t begin, int64_t end) {
    const CancellationScope cancellation_scope(cancellation);
    const Ambient<CharacterMeter> meter_scope(meter);
    try {
      ForEachSlice(begin, end, cost, body);
    } catch (...) {
      std::call_once(has_thrown, [&] { exception = std::current_exception(); });
    }
  };
  const RangeFn guarded_body = guarded;
  body_ = &guarded_body;
  observer_ = Ambient<ChunkObserver>::current();
  count_ = count;
  chunk_count_ = chunks;
  unfinished_chunks_.store(chunks, std::memory_order_relaxed);
  chunks_.Deal(chunks);
  if (host_.run) {
    host_.run([this](int index) {
      const ScopedKernelFloatMode float_mode;
      RunChunks(index);
    });
  } else {
    if (forks_at_start_ != CountForks()) StartWorkers();
    callers_core_.store(sched_getcpu(), std::memory_order_relaxed);
    ++generation_;
    generation_.notify_all();
  }

  RunChunks(0);
  for (int spins = 1; unfinished_chunks_.load(std::memory_order_acquire) != 0; ++spins) {
    Pause();
    if (spins % kSpinsBetweenChecks != 0) continue;
    // The thread that holds the last chunk may be waiting for this very core.
    std::this_thread::yield();
    // Some requests to stop, such as Ctrl-C, reach the workers only through this thread.
    if (cancellation != nullptr) cancellation->Check().IgnoreError();
  }
  busy_.store(false, std::memory_order_release);
  if (exception) std::rethrow_exception(exception);
}

// Work that pauses must not keep the pool busy, so it polls only between loops.
void ThreadPool::RunInRounds(int64_t count, double cost, RangeFn body) {
  ForEachSlice(0, CeilDiv(count, threads_), cost, [&](int64_t first_round, int64_t end_round) {
    const CancellationScope unpausable(nullptr);
    const int64_t first = first_round * threads_;
    ParallelFor(std::min(end_round * threads_, count) - first, cost,
                [&](int64_t begin, int64_t end) { body(first + begin, first + end); });
  });
}

void ThreadPool::WorkerMain(int index) {
  const ScopedKernelFloatMode float_mode;
  while (true) {
    const uint32_t generation = generation_;
    if (stopping_) return;
    const int core = callers_core_.load(std::memory_order_relaxed);
    if (core >= 0 && core == sched_getcpu()) LeaveCore(core, threads_);
    RunChunks(index);
    AwaitLoopAfter(generation);
  }
}

void ThreadPool::AwaitLoopAfter(uint32_t generation) {
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  do {
    for (int spin = 0; spin < kSpinsBetweenChecks; ++spin) {
      if (generation_.load(std::memory_order_acquire) != generation) return;
      Pause();
    }
  } while (std::chrono::steady_clock::now() < deadline);
  generation_.wait(generation);
}

void ThreadPool::RunChunks(int index) {
  const int64_t finished = chunks_.Drain(index, [&](int64_t chunk) {
    const int64_t begin = count_ * chunk / chunk_count_;
    const auto run = [&] { (*body_)(begin, count_*(chunk + 1) / chunk_count_); };
    observer_ != nullptr ? observer_->Observe(run) : run();
  });
  if (finished > 0) unfinished_chunks_.fetch_sub(finished, std::memory_order_release);
}

}  // namespace planish
