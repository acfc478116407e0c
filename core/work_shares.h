// Work stealing over a range of items.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "absl/container/fixed_array.h"
#include "core/shape.h"

namespace planish {

// Each worker has a share of consecutive items. It takes them from the front, so that successive
// loops find their data in the same core's cache. Idle workers steal them from the back.
class WorkShares {
 public:
  explicit WorkShares(int workers) : shares_(workers) {}

  // Divides [0, count) among the workers. Earlier items must all have been taken. Whoever takes one
  // of the new ones sees what this thread has written so far.
  void Deal(uint32_t count) {
    const int64_t workers = std::ssize(shares_);
    for (int64_t i = 0; i < workers; ++i) {
      shares_[i].range.store(Pack(CeilDiv(count * i, workers), CeilDiv(count * (i + 1), workers)),
                             std::memory_order_release);
    }
  }

  // Calls `run` on the worker's own items, then on some that others have left. Returns how many.
  // Worker 0 leaves none. The others look only 1, 2, 4... shares further, since every look moves a
  // cache line.
  template <typename Run>
  int64_t Drain(size_t worker, Run run) {
    int64_t taken = 0;
    for (size_t offset = 0; offset < shares_.size();
         offset += worker == 0 || offset == 0 ? 1 : offset) {
      Share& share = shares_[(worker + offset) % shares_.size()];
      while (const std::optional<int64_t> item = share.Take(/*from_front=*/offset == 0)) {
        run(*item);
        ++taken;
      }
    }
    return taken;
  }

 private:
  static uint64_t Pack(uint64_t first, uint64_t end) { return first << 32 | end; }

  struct alignas(64) Share {
    std::optional<int64_t> Take(bool from_front) {
      uint64_t seen = range.load(std::memory_order_relaxed);
      while (true) {
        const uint64_t first = seen >> 32;
        const uint64_t end = seen & 0xffffffff;
        if (first == end) return std::nullopt;
        const uint64_t rest = from_front ? Pack(first + 1, end) : Pack(first, end - 1);
        if (range.compare_exchange_weak(seen, rest, std::memory_order_acquire))
          return from_front ? first : end - 1;
      }
    }

    std::atomic<uint64_t> range = 0;
  };

  absl::FixedArray<Share> shares_;
};

}  // namespace planish
