// Runs passes on a module, sweeps up after them and keeps the record.
#pragma once

#include <deque>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/stopwatch.h"
#include "passes/pass.h"
#include "passes/report.h"

namespace planish {

class PassManager {
 public:
  static constexpr int kMaxRounds = 20;

  PassManager(Module& module, const PipelineContext& context);

  // Runs each pass that the options let run. After one that changed something, erases dead nodes
  // and unreachable functions. Returns whether any did.
  absl::StatusOr<bool> Run(absl::Span<const Pass> passes);
  // Repeats them until none has more to change, or kMaxRounds times.
  absl::Status RunToFixedPoint(absl::Span<const Pass> passes);

  OptimizationReport Finish() &&;

 private:
  bool ShouldRun(const Pass& pass) const;
  absl::StatusOr<bool> RunOne(const Pass& pass);
  PassContext& ContextOf(const Pass& pass);

  Module& module_;
  const PipelineContext& context_;
  Stopwatch stopwatch_;
  OptimizationReport report_;
  // In the order of their first run.
  std::deque<PassContext> pass_contexts_;
};

}  // namespace planish
