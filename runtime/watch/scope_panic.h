// SCOPE_PANIC: stops a run that reads a buffer whose memory has been reused, or writes past one.
#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <mutex>

#include "runtime/exec/step_observer.h"

namespace planish {

// A ledger says which buffer was last written to each address, in arenas and inside clusters. Each
// kernel gets stand-ins for its outputs and its scratch memory, which lie between fences.
class ScopePanic : public StepObserver {
 public:
  absl::Status ObserveStep(const ObservedStep& step, const KernelArgs& args,
                           RunKernel run) override;
  void ObservePart(const ObservedPart& part, absl::FunctionRef<void()> run) override;

 private:
  using Memory = absl::Span<const std::byte>;
  // A slot of a plan, or else a buffer of the cluster that is running.
  struct BufferId {
    const Plan* plan;
    int index;

    bool operator==(const BufferId&) const = default;
  };
  struct Claim {
    const std::byte* end;
    BufferId buffer;
    Origin writer;
  };

  void Write(Memory memory, BufferId buffer, const Origin& writer);
  absl::Status CheckRead(Memory memory, BufferId buffer) const;
  absl::Status CheckLifetimes(const ObservedStep& observed, const KernelArgs& args);
  absl::Status RunFenced(const ObservedStep& step, const KernelArgs& args, RunKernel run);

  // For stand-ins, by the depth of the step.
  std::deque<Tensor> stages_;
  size_t depth_ = 0;

  std::mutex mutex_;
  // By their first addresses. They do not overlap.
  std::map<const std::byte*, Claim> claims_;
  absl::Status part_error_;
};

}  // namespace planish
