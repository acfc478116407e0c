// Keeps a session's idle plans and arenas within limits::plan_bytes, over all its selections.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/exec/kept_plan.h"

namespace planish {

// Thread-safe.
class PlanBudget {
 public:
  // A selection.
  class Keeper {
   public:
    struct Holdings {
      // It keeps the plans usable.
      std::shared_ptr<void> graph;
      int64_t graph_bytes = 0;
      // The most recently used first.
      std::vector<std::shared_ptr<KeptPlan>> plans;
    };

    virtual ~Keeper() = default;

    virtual Holdings holdings() = 0;
    // The graph goes with the last of its plans. Runs under way keep what they use.
    virtual void Forget(const KeptPlan& plan) = 0;
  };

  PlanActivity& activity() { return activity_; }

  void Add(Keeper& keeper);
  void Remove(Keeper& keeper);

  // For the end of a run. It does nothing unless idle memory has grown.
  void Enforce() {
    if (activity_.has_grown.load(std::memory_order_relaxed)) Trim();
  }

 private:
  void Trim();
  void Evict();

  PlanActivity activity_;
  std::mutex mutex_;
  std::vector<Keeper*> keepers_;
  // Since memory was last returned to the system.
  int64_t freed_bytes_ = 0;
};

}  // namespace planish
