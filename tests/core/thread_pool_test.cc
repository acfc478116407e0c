// The pool, and the float mode that its threads and its callers compute in.
#include "core/thread_pool.h"

#include "gtest/gtest.h"

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <filesystem>
#include <limits>
#include <set>
#include <thread>
#include <vector>

#include "core/float_mode.h"

namespace planish {
namespace {

// A cost at which every index is worth a chunk of its own.
constexpr double kCostly = 1e6;

std::set<std::filesystem::path> Threads() {
  return {std::filesystem::directory_iterator("/proc/self/task"), {}};
}

bool CoversEachIndexOnce(ThreadPool& pool, int64_t count, double cost) {
  std::vector<std::atomic<int>> visits(count);
  pool.ParallelFor(count, cost, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) ++visits[i];
  });
  return std::count(visits.begin(), visits.end(), 1) == count;
}

// Runs `body` once on each thread of the pool. Returns false if some never turn up.
bool RunOnEveryThread(ThreadPool& pool, absl::FunctionRef<void()> body) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  std::atomic<int> arrived = 0;
  std::atomic<bool> all_met = true;
  pool.ParallelFor(pool.threads(), kCostly, [&](int64_t, int64_t) {
    body();
    ++arrived;
    while (arrived < pool.threads() && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::yield();
    }
    if (arrived < pool.threads()) all_met = false;
  });
  return all_met;
}

TEST(ThreadPoolTest, OneThreadCreatesNone) {
  // ThreadSanitizer starts a thread of its own along with the program's first.
  std::thread([] {}).join();
  const auto created_by = [](int threads) {
    const auto before = Threads();
    ThreadPool pool(threads);
    EXPECT_TRUE(CoversEachIndexOnce(pool, 100, kCostly));
    return std::ranges::count_if(Threads(),
                                 [&](const auto& task) { return !before.contains(task); });
  };
  EXPECT_EQ(created_by(1), 0);
  EXPECT_EQ(created_by(0), 0);
  EXPECT_EQ(created_by(3), 2);
}

TEST(ThreadPoolTest, CoversEachIndexOnce) {
  for (const int threads : {1, 2, 3, 5, 13}) {
    ThreadPool pool(threads);
    for (const int64_t count : {0, 1, 2, 3, 7, 41, 1000}) {
      for (const double cost : {0.0, 5.0, 1000.0, kCostly}) {
        EXPECT_TRUE(CoversEachIndexOnce(pool, count, cost))
            << threads << " " << count << " " << cost;
      }
    }
  }
}

TEST(WorkSharesTest, OnlyTheFirstWorkerLooksAtEveryShare) {
  WorkShares shares(64);
  shares.Deal(64);
  EXPECT_EQ(shares.Drain(5, [](int64_t) {}), 1 + 6);
  EXPECT_EQ(shares.Drain(0, [](int64_t) {}), 64 - 7);
}

TEST(ThreadPoolTest, CheapLoopStaysOnTheCaller) {
  ThreadPool pool(3);
  pool.ParallelFor(100, 1, [caller = std::this_thread::get_id()](int64_t begin, int64_t end) {
    EXPECT_EQ(end - begin, 100);
    EXPECT_EQ(std::this_thread::get_id(), caller);
  });
}

TEST(ThreadPoolTest, SleepingWorkersWakeUp) {
  ThreadPool pool(3);
  for (int round = 0; round < 3; ++round) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    EXPECT_TRUE(RunOnEveryThread(pool, [] {}));
  }
}

TEST(ThreadPoolTest, LoopsNest) {
  ThreadPool pool(3);
  EXPECT_TRUE(RunOnEveryThread(pool, [&] { EXPECT_TRUE(CoversEachIndexOnce(pool, 50, kCostly)); }));
}

TEST(ThreadPoolTest, ServesConcurrentCallers) {
  ThreadPool pool(3);
  std::vector<std::jthread> callers(4);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      for (int round = 0; round < 1000; ++round)
        ASSERT_TRUE(CoversEachIndexOnce(pool, round % 50, kCostly));
    });
  }
}

bool FlushesDenormals() {
  volatile float smallest = std::numeric_limits<float>::min();
  volatile float half = smallest / 2;
  return half * 2 != smallest;
}

bool RoundsUp() {
  volatile float tiny = 1e-20F;
  return 1 + tiny > 1;
}

TEST(FloatModeTest, GivesTheCallersModeBack) {
  std::fesetround(FE_UPWARD);
  {
    const ScopedKernelFloatMode mode;
    EXPECT_TRUE(FlushesDenormals());
    EXPECT_FALSE(RoundsUp());
  }
  EXPECT_FALSE(FlushesDenormals());
  EXPECT_TRUE(RoundsUp());
  std::fesetround(FE_TONEAREST);
}

TEST(FloatModeTest, WorkersFlushDenormals) {
  ThreadPool pool(3);
  const ScopedKernelFloatMode mode;
  EXPECT_TRUE(RunOnEveryThread(pool, [] { EXPECT_TRUE(FlushesDenormals()); }));
}

}  // namespace
}  // namespace planish
