#include "runtime/plan_budget.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "core/free_memory.h"
#include "core/limits.h"
#include "core/memory.h"

namespace planish {
namespace {

// An arena is much quicker to make again than a plan, so those that plans keep to themselves get
// this part of the budget.
constexpr int64_t kPartForArenas = 8;
// Freed arenas lie between plans, where malloc would keep them.
constexpr int64_t kFreedBytesWorthATrim = int64_t{8} << 20;

struct Candidate {
  PlanBudget::Keeper* keeper;
  KeptPlan* plan;
  uint64_t last_use;
  Footprint footprint;
};

}  // namespace

void PlanBudget::Add(Keeper& keeper) {
  const std::lock_guard lock(mutex_);
  keepers_.push_back(&keeper);
}

void PlanBudget::Remove(Keeper& keeper) {
  const std::lock_guard lock(mutex_);
  std::erase(keepers_, &keeper);
}

void PlanBudget::Trim() {
  // No run waits for another's turn at this.
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock.owns_lock()) return;
  activity_.has_grown = false;
  const int64_t bytes_before = LiveBufferBytes();
  Evict();
  freed_bytes_ += std::max<int64_t>(bytes_before - LiveBufferBytes(), 0);
  if (freed_bytes_ < kFreedBytesWorthATrim) return;
  freed_bytes_ = 0;
  ReturnFreeMemory();
}

void PlanBudget::Evict() {
  std::vector<Keeper::Holdings> all;
  std::vector<Candidate> candidates;
  for (Keeper* keeper : keepers_) {
    const Keeper::Holdings& holdings = all.emplace_back(keeper->holdings());
    int64_t graph_bytes = holdings.graph_bytes;
    for (const std::shared_ptr<KeptPlan>& plan : holdings.plans) {
      candidates.push_back({keeper, plan.get(), plan->last_use(), plan->footprint()});
      candidates.back().footprint.plan_bytes += std::exchange(graph_bytes, 0);
    }
  }
  std::ranges::sort(candidates, std::greater(), &Candidate::last_use);

  int64_t room = limits::plan_bytes.value();
  int64_t room_for_arenas = room / kPartForArenas;
  room -= activity_.buffers.idle_bytes();
  for (size_t rank = 0; rank < candidates.size(); ++rank) {
    const auto& [keeper, plan, last_use, footprint] = candidates[rank];
    room -= footprint.plan_bytes;
    if (room < 0 && rank >= kPlansAlwaysKept) {
      keeper->Forget(*plan);
    } else if (footprint.arena_bytes <= std::min(room, room_for_arenas)) {
      room -= footprint.arena_bytes;
      room_for_arenas -= footprint.arena_bytes;
    } else {
      // The plan that ran last is likely to run next, so it is not idle.
      plan->ReleaseFrames(rank == 0 ? 1 : 0);
    }
  }
}

}  // namespace planish
