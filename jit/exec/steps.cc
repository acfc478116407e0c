#include "jit/exec/steps.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "core/thread_pool.h"

namespace planish::jit {
namespace {

// How many launches ahead to look for branches. Their temporaries are all alive together.
constexpr int kWindow = 96;
// Branches must save more than it costs to start them, and to fetch their results.
constexpr double kMinSavedNanoseconds = 2 * kMinChunkNanoseconds;

// For each launch, the earlier ones that write what it uses, or read what it overwrites.
std::vector<LaunchIds> FindPredecessors(const LaunchList& list) {
  std::vector<LaunchIds> predecessors(list.launches.size());
  std::vector<std::optional<int>> writers(list.buffers.size());
  std::vector<LaunchIds> readers(list.buffers.size());
  for (int id = 0; id < std::ssize(list.launches); ++id) {
    const Launch& launch = list.launches[id];
    const int output = launch.arguments[launch.output].buffer;
    predecessors[id] = std::exchange(readers[output], {});
    for (const Argument& argument : launch.arguments) {
      const std::optional<int>& writer = writers[argument.buffer];
      if (writer) predecessors[id].push_back(*writer);
      if (argument.buffer != output) readers[argument.buffer].push_back(id);
    }
    writers[output] = id;
  }
  return predecessors;
}

class Grouper {
 public:
  Grouper(const LaunchList& list, int threads)
      : launches_(list.launches),
        threads_(threads),
        predecessors_(threads > 1 ? FindPredecessors(list) : std::vector<LaunchIds>()),
        branches_(launches_.size(), kWaiting) {}

  std::vector<Step> Run() && {
    std::vector<Step> steps;
    steps.reserve(launches_.size());
    for (int id = 0; id < std::ssize(launches_); ++id) {
      if (branches_[id] == kDone) continue;
      const Step single = {.strips = {{id}}, .nanoseconds = launches_[id].nanoseconds};
      steps.push_back(launches_[id].strip ? ChainFrom(id) : BranchesFrom(id).value_or(single));
      for (const LaunchIds& strip : steps.back().strips) {
        for (const int member : strip) branches_[member] = kDone;
      }
    }
    return steps;
  }

 private:
  // What `branches_` holds for a launch that is in no branch.
  static constexpr int kDone = -1;
  static constexpr int kWaiting = -2;

  Step ChainFrom(int first) const {
    Step step;
    std::optional<Strip> previous;
    for (int id = first; id < std::ssize(launches_); ++id) {
      const std::optional<Strip>& strip = launches_[id].strip;
      if (!strip || (previous && strip->chain != previous->chain)) break;
      if (std::exchange(previous, strip) != strip) step.strips.emplace_back();
      step.strips.back().push_back(id);
      step.nanoseconds += launches_[id].nanoseconds;
    }
    step.workers = std::min<int64_t>(threads_, std::ssize(step.strips));
    return step;
  }

  static bool IsTooSmallToSplit(const Launch& launch) {
    return !launch.strip && (launch.tasks == 1 || launch.nanoseconds < 2 * kMinChunkNanoseconds);
  }

  // The one branch that a launch must follow: kDone if there is none, and kWaiting if several.
  int BranchBefore(int id) const {
    int branch = kDone;
    for (const int predecessor : predecessors_[id]) {
      const int other = branches_[predecessor];
      if (other != kDone) branch = branch == kDone || branch == other ? other : kWaiting;
    }
    return branch;
  }

  std::optional<Step> BranchesFrom(int first) {
    if (threads_ == 1) return std::nullopt;
    absl::InlinedVector<double, kWindow> times;
    Step step;
    const int limit = std::min(first + kWindow, static_cast<int>(launches_.size()));
    int end = first;
    for (; end < limit && IsTooSmallToSplit(launches_[end]); ++end) {
      int& branch = branches_[end];
      if (branch == kDone) continue;
      branch = BranchBefore(end);
      if (branch == kWaiting) continue;
      if (branch == kDone) {
        branch = static_cast<int>(times.size());
        times.push_back(0);
      }
      times[branch] += launches_[end].nanoseconds;
      step.nanoseconds += launches_[end].nanoseconds;
    }
    if (times.size() < 2) return std::nullopt;
    const double longest = std::max(std::ranges::max(times), step.nanoseconds / threads_);
    if (step.nanoseconds - longest < kMinSavedNanoseconds) return std::nullopt;

    step.strips.resize(times.size());
    for (int id = first; id < end; ++id) {
      if (branches_[id] >= 0) step.strips[branches_[id]].push_back(id);
    }
    step.workers = std::min<int64_t>(threads_, std::ssize(step.strips));
    return step;
  }

  const std::vector<Launch>& launches_;
  const int threads_;
  const std::vector<LaunchIds> predecessors_;
  std::vector<int> branches_;
};

}  // namespace

std::vector<Step> GroupIntoSteps(const LaunchList& list, int threads) {
  return Grouper(list, threads).Run();
}

}  // namespace planish::jit
