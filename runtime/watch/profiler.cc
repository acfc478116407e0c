#include "runtime/watch/profiler.h"

#include <algorithm>
#include <utility>

#include "core/stopwatch.h"
#include "runtime/exec/trace_sites.h"

namespace planish {

absl::Status Profiler::ObserveStep(const ObservedStep& step, const KernelArgs& args,
                                   RunKernel run) {
  const Node& node = *step.step.node;
  SiteUpdate update(step, args);
  Entry& entry = EntryOf(node.origins().front(), node.op().name());
  current_ = &entry;
  const Stopwatch clock;
  absl::Status status = run(args);
  const auto nanoseconds = static_cast<double>(clock.nanoseconds());
  current_ = entry.holder;
  Add(entry, std::move(update).Finish(), 1, nanoseconds);
  return status;
}

void Profiler::ObservePart(const ObservedPart& part, absl::FunctionRef<void()> run) {
  const Stopwatch clock;
  run();
  const double nanoseconds = static_cast<double>(clock.nanoseconds()) / part.part.side_by_side;
  const std::lock_guard lock(mutex_);
  Add(EntryOf(part.site->origins.front(), part.site->op), part.site, part.is_first_of_node ? 1 : 0,
      nanoseconds);
}

Profiler::Entry& Profiler::EntryOf(const Origin& origin, const std::string& op) {
  const auto known = index_.find(
      std::tuple<const Entry*, const void*, absl::string_view>(current_, &origin.node_name(), op));
  if (known != index_.end()) return *known->second;
  Entry& entry = entries_.emplace_back(current_, origin, op);
  index_[{current_, &origin.node_name(), entry.op}] = &entry;
  return entry;
}

void Profiler::Add(Entry& entry, const std::shared_ptr<const TraceSite>& site, int64_t count,
                   double nanoseconds) {
  if (entry.site == nullptr) entry.site = site;
  entry.totals += {count, nanoseconds, site->flops, site->bytes};
  if (entry.holder != nullptr) entry.holder->totals.nanoseconds -= nanoseconds;
}

Profile Profiler::Finish() const {
  using enum TraceSite::Kind;
  Profile profile{.runs = 1};
  for (const Entry& entry : entries_) {
    Profile::Kernel kernel{.op = entry.op, .is_compiled = entry.site->kind == kCompiled};
    if (entry.site->kind == kCluster) kernel.path = {entry.site->name};
    for (const Entry* step = &entry; step != nullptr; step = step->holder) {
      if (step->site->kind == kCluster) continue;
      for (const Origin* origin = &step->origin; origin != nullptr; origin = origin->caller()) {
        kernel.path.push_back(origin->node_name());
      }
    }
    std::ranges::reverse(kernel.path);
    Totals totals = entry.totals;
    totals.nanoseconds = std::max(totals.nanoseconds, 0.0);
    profile.kernels[std::move(kernel)] += totals;
  }
  return profile;
}

}  // namespace planish
