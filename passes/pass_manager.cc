#include "passes/pass_manager.h"

#include <algorithm>
#include <utility>

#include "core/cancellation.h"
#include "core/status.h"
#include "graph/call_graph.h"

namespace planish {
namespace {

void Sweep(Module& module) {
  for (Graph* graph : module.Graphs()) graph->EraseUnreachable();
  if (module.functions.empty()) return;
  const CallGraph calls(module);
  std::erase_if(module.functions,
                [&](const auto& entry) { return !calls.IsReachable(entry.first); });
}

}  // namespace

PassManager::PassManager(Module& module, const PipelineContext& context)
    : module_(module), context_(context), report_{.nodes_before = module.CountNodes()} {}

absl::StatusOr<bool> PassManager::Run(absl::Span<const Pass> passes) {
  bool any_changed = false;
  for (const Pass& pass : passes) {
    if (!ShouldRun(pass)) continue;
    ASSIGN_OR_RETURN(const bool changed, RunOne(pass));
    any_changed |= changed;
  }
  return any_changed;
}

absl::Status PassManager::RunToFixedPoint(absl::Span<const Pass> passes) {
  const int64_t count =
      std::ranges::count_if(passes, [&](const Pass& pass) { return ShouldRun(pass); });
  // Once each pass in a row has found nothing to do, the rest of the round would not either.
  int64_t idle = 0;
  for (int round = 0; idle < count && round < kMaxRounds; ++round) {
    ++report_.rounds;
    for (const Pass& pass : passes) {
      if (idle == count || !ShouldRun(pass)) continue;
      ASSIGN_OR_RETURN(const bool changed, RunOne(pass));
      idle = changed ? 0 : idle + 1;
    }
  }
  report_.converged &= idle == count;
  return absl::OkStatus();
}

OptimizationReport PassManager::Finish() && {
  for (PassContext& pass : pass_contexts_) report_.passes.push_back(std::move(pass.statistics()));
  report_.nodes_after = module_.CountNodes();
  report_.milliseconds = stopwatch_.milliseconds();
  return std::move(report_);
}

bool PassManager::ShouldRun(const Pass& pass) const { return pass.RunsUnder(context_.options); }

absl::StatusOr<bool> PassManager::RunOne(const Pass& pass) {
  Poll();
  PassObserver* observer = context_.observer;
  if (observer != nullptr) RETURN_IF_ERROR(observer->BeforePass(pass.name, module_));

  PassContext& pass_context = ContextOf(pass);
  const int64_t nodes_before = module_.CountNodes();
  const Stopwatch stopwatch;
  ASSIGN_OR_RETURN(const bool changed, pass.run(module_, pass_context));
  if (changed) Sweep(module_);

  PassStatistics& statistics = pass_context.statistics();
  ++statistics.runs;
  statistics.milliseconds += stopwatch.milliseconds();
  statistics.nodes_removed += nodes_before - module_.CountNodes();

  if (observer != nullptr) RETURN_IF_ERROR(observer->AfterPass(pass.name, module_, changed));
  return changed;
}

PassContext& PassManager::ContextOf(const Pass& pass) {
  for (PassContext& known : pass_contexts_) {
    if (known.statistics().name == pass.name) return known;
  }
  return pass_contexts_.emplace_back(context_, pass.name);
}

}  // namespace planish
