// Watches the kernels of one run.
#pragma once

#include <memory>

#include "absl/functional/function_ref.h"
#include "formats/report/trace.h"
#include "runtime/exec/cluster_compiler.h"
#include "runtime/exec/plan.h"

namespace planish {

struct ObservedStep {
  const Plan& plan;
  const Plan::Step& step;
  int64_t scratch_bytes;
  // For the observer's use. It lasts from run to run.
  std::shared_ptr<const TraceSite>& site;
};

struct ObservedPart {
  const ClusterPart& part;
  const std::shared_ptr<const TraceSite>& site;
  // A node's work may take several parts.
  bool is_first_of_node;
  absl::Span<const ScratchUse> uses;
};

// Each method must run what it is given, once, unless it fails first.
class StepObserver {
 public:
  using RunKernel = absl::FunctionRef<absl::Status(const KernelArgs&)>;

  virtual ~StepObserver() = default;

  // On the run's own thread. The steps of a function come within that of its caller.
  virtual absl::Status ObserveStep(const ObservedStep& step, const KernelArgs& args,
                                   RunKernel run) = 0;
  // On any thread, within the step of its cluster.
  virtual void ObservePart(const ObservedPart& /*part*/, absl::FunctionRef<void()> run) { run(); }
};

}  // namespace planish
