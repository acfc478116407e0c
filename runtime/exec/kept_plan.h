// What a session needs to know of its plans to keep them within a budget.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "runtime/exec/buffer_pool.h"

namespace planish {

// Else a few large plans that take turns would be made again for every run.
inline constexpr size_t kPlansAlwaysKept = 4;

// What all plans of a session share as they run.
struct PlanActivity {
  // It advances when another plan runs than the last.
  std::atomic<uint64_t> clock = 0;
  // Idle memory has grown since the budget was last checked.
  std::atomic<bool> has_grown = false;
  // For arenas and results.
  BufferPool buffers;
};

struct Footprint {
  Footprint& operator+=(const Footprint& other) {
    plan_bytes += other.plan_bytes;
    arena_bytes += other.arena_bytes;
    return *this;
  }

  // An estimate for nodes, kernels, code and folded constants. Weights don't count.
  int64_t plan_bytes = 0;
  // Of the frames that no run is using.
  int64_t arena_bytes = 0;
};

// A plan, with those of the functions that it calls. Thread-safe.
class KeptPlan {
 public:
  virtual ~KeptPlan() = default;

  virtual uint64_t last_use() const = 0;
  virtual Footprint footprint() = 0;
  // Frees all but that many idle frames of each plan.
  virtual void ReleaseFrames(size_t kept) = 0;
};

}  // namespace planish
