// Fork-join parallelism for kernels.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/cancellation.h"
#include "core/work_shares.h"

namespace planish {

// Below this, handing work to another core costs more than it saves.
inline constexpr double kMinChunkNanoseconds = 1500;

// Threads that belong to the program around us.
struct HostThreads {
  int count = 1;
  // Offers `task` to the threads, each with its own number below `count`, and waits for those that
  // took it. Any one of them does all the work if it must.
  std::function<void(absl::FunctionRef<void(int)> task)> run;
};

// While it exists, it is given each chunk of the parallel loops that its thread starts, on the
// thread that is about to run the chunk.
class ChunkObserver {
 public:
  virtual ~ChunkObserver() = default;

  virtual void Observe(absl::FunctionRef<void()> run_chunk) = 0;

 private:
  const Ambient<ChunkObserver> scope_{this};
};

// The calling thread works too, so a pool of one thread creates none. Workers stay awake for a
// short while after a loop, because the next kernel usually follows within microseconds.
class ThreadPool {
 public:
  // If the system refuses some threads, the others do their share.
  explicit ThreadPool(int threads);
  // Starts no thread of its own.
  explicit ThreadPool(HostThreads host);
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  int threads() const { return threads_; }

  // Calls `body` on disjoint ranges that cover [0, count) and returns when all are done. `cost` is
  // roughly the nanoseconds that one index takes; a cheap loop stays on the calling thread. So does
  // one that finds the pool busy, which makes nested and concurrent calls safe. It polls
  // between ranges.
  void ParallelFor(int64_t count, double cost, RangeFn body);

 private:
  void StartWorkers();
  void RunInRounds(int64_t count, double cost, RangeFn body);
  void WorkerMain(int index);
  void AwaitLoopAfter(uint32_t generation);
  void RunChunks(int index);

  int threads_;
  WorkShares chunks_;
  HostThreads host_;
  // A forked process has none of them, and starts its own.
  std::unique_ptr<std::vector<std::thread>> workers_;
  int forks_at_start_ = 0;
  std::atomic<bool> busy_ = false;

  // The current loop. Only a thread that holds one of its chunks may read the plain fields.
  alignas(64) std::atomic<uint32_t> generation_ = 0;
  std::atomic<bool> stopping_ = false;
  std::atomic<int> callers_core_ = -1;
  const RangeFn* body_ = nullptr;
  ChunkObserver* observer_ = nullptr;
  int64_t count_ = 0;
  int64_t chunk_count_ = 0;
  alignas(64) std::atomic<int64_t> unfinished_chunks_ = 0;
};

}  // namespace planish
