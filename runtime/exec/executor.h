// Carries out a plan.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/idle_memory.h"
#include "ops/kernel.h"
#include "runtime/exec/kept_plan.h"
#include "runtime/exec/plan.h"

namespace planish {

// Steps run one after another on the calling thread; the parallelism is inside kernels. Many
// threads may call Run at once, each on a frame of its own.
class Executor {
  class Frame;

 public:
  // `activity` may be null.
  Executor(Plan plan, CalleeTable& callees, PlanActivity* activity = nullptr);
  ~Executor();

  const Plan& plan() const { return plan_; }

  // Puts the argument of the given index in place. It is asked only for those that are used.
  using ArgumentSource = absl::FunctionRef<void(int, Tensor&)>;

  // The arguments have the types that were planned for. The results own their elements.
  absl::Status Run(ArgumentSource argument, absl::Span<Tensor* const> results,
                   const RunContext& context) const;

  // The memory that it keeps for the next runs.
  int64_t idle_bytes() const;
  // Frees all but that many frames of it.
  void ReleaseFrames(size_t kept) const;

  // Runs on the caller's memory, with a frame of its own. For one thread at a time.
  class Bound {
   public:
    // The plan's parameters and results must be plain data of static shapes.
    explicit Bound(const Executor& executor);
    ~Bound();

    absl::Status Run(absl::Span<const void* const> arguments, absl::Span<void* const> results,
                     const RunContext& context);

   private:
    // A slot that borrows one of the caller's buffers.
    struct Loan {
      int slot;
      int position;
      Tensor tensor;
    };

    const Executor& executor_;
    std::unique_ptr<Frame> frame_;
    std::vector<Loan> arguments_;
    std::vector<Loan> results_;
  };

 private:
  std::unique_ptr<Frame> TakeFrame() const;

  const Plan plan_;
  CalleeTable& callees_;
  PlanActivity* const activity_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Frame>> idle_frames_;
  const IdleMemory idle_memory_{[this] { ReleaseFrames(0); }};
};

}  // namespace planish
