// Makes the profile of one run.
#pragma once

#include <deque>
#include <mutex>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "runtime/exec/step_observer.h"
#include "runtime/watch/profile.h"

namespace planish {

class Profiler : public StepObserver {
 public:
  absl::Status ObserveStep(const ObservedStep& step, const KernelArgs& args,
                           RunKernel run) override;
  void ObservePart(const ObservedPart& part, absl::FunctionRef<void()> run) override;

  Profile Finish() const;

 private:
  // One of the user's nodes, as reached through the steps that hold it.
  struct Entry {
    Entry* holder;
    Origin origin;
    std::string op;
    std::shared_ptr<const TraceSite> site;
    Totals totals;
  };

  Entry& EntryOf(const Origin& origin, const std::string& op);
  static void Add(Entry& entry, const std::shared_ptr<const TraceSite>& site, int64_t count,
                  double nanoseconds);

  Entry* current_ = nullptr;
  std::mutex mutex_;
  std::deque<Entry> entries_;
  // An origin is known by the address of its name, which its entry keeps alive.
  absl::flat_hash_map<std::tuple<const Entry*, const void*, absl::string_view>, Entry*> index_;
};

}  // namespace planish
