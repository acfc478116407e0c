#include "runtime/selection_optimizer.h"

#include "core/status.h"
#include "core/weight_file.h"
#include "graph/weight_files.h"
#include "ops/lower.h"
#include "passes/cluster/cluster.h"
#include "passes/control/inline_functions.h"
#include "passes/control/unroll_loops.h"
#include "passes/pass_list.h"
#include "passes/pipeline.h"

namespace planish {
namespace {

const LoweringOracle kOracle;

}  // namespace

absl::StatusOr<Module> SelectionOptimizer::Select(const Selection& selection,
                                                  const FrozenValues& freeze,
                                                  const std::optional<Caching>& caching) {
  std::vector<Tensor> in_files = ConstantsInFiles(model_.module);
  const auto freeze_and_note = [&](const std::string& key) {
    std::optional<Tensor> value = freeze(key);
    if (value && IsInWeightFile(*value)) in_files.push_back(*value);
    return value;
  };
  ASSIGN_OR_RETURN(Module module, OptimizeOrFind(selection, freeze_and_note, caching));
  // Folded weights go where the model's are.
  if (!in_files.empty()) MoveConstantsToFiles(module);
  DropPagesUnlessUsed(in_files, module);
  return module;
}

absl::StatusOr<Module> SelectionOptimizer::OptimizeOrFind(const Selection& selection,
                                                          const FrozenValues& freeze,
                                                          const std::optional<Caching>& caching) {
  OptimizerOptions options = options_;
  if (model_.ahead_of_time_ms) {
    for (const Pass& pass : BuiltinPasses(options_).simplifying) {
      if (pass.name != kInlineFunctionsPass) options.disabled_passes.emplace_back(pass.name);
    }
  }
  const auto optimize = [&](const FrozenValues& frozen) -> absl::StatusOr<Module> {
    Module module = model_.module.Clone();
    ASSIGN_OR_RETURN(
        report_, OptimizeForSession(module, selection,
                                    extensions_.ContextFor(options, evaluator_, kOracle), frozen));
    return module;
  };
  // No key can tell what a custom pass does, and an observer wants to see the passes run.
  bypasses_cache_ =
      caching && (panics_ || !extensions_.passes.empty() || extensions_.observer != nullptr);
  if (!caching || bypasses_cache_) return optimize(freeze);
  code_.emplace(folder_.emplace(caching->folder));
  ASSIGN_OR_RETURN(CacheEntry entry, cache_.emplace(*folder_, caching->pool)
                                         .Select(model_.module, options, selection,
                                                 caching->variables, freeze, optimize));
  report_.nodes_before = model_.module.CountNodes();
  report_.nodes_after = entry.module.CountNodes();
  return std::move(entry.module);
}

absl::Status SelectionOptimizer::Specialize(Module& module, absl::Span<const Shape> shapes,
                                            bool shapes_vary) {
  OptimizerOptions options = options_;
  // It takes a hundred runs or so to pay back.
  if (shapes_vary) options.disabled_passes.emplace_back(kUnrollLoopsPass);
  const auto optimize = [&] {
    return planish::Specialize(module, shapes, extensions_.ContextFor(options, evaluator_, kOracle))
        .status();
  };
  const std::vector<Tensor> in_files = ConstantsInFiles(module);
  RETURN_IF_ERROR(cache_ ? cache_->Specialize(module, options, shapes, optimize) : optimize());
  DropPagesUnlessUsed(in_files, module);
  return absl::OkStatus();
}

bool SelectionOptimizer::MayCompileWhole() const {
  return options_.jit_level() != JitLevel::kOff &&
         options_.RunsPass(std::string(kClusterPass), true) && !options_.strict_math;
}

Reuse SelectionOptimizer::reuse() const {
  Reuse reuse{.saved_ms = model_.ahead_of_time_ms.value_or(0)};
  if (model_.ahead_of_time_ms) reuse.source = OptimizationSource::kAot;
  if (bypasses_cache_) reuse.cache = {.problems = {"not used: the passes are watched or extended"}};
  if (!cache_) return reuse;
  reuse.cache = folder_->report();
  reuse.saved_ms += reuse.cache->saved_ms;
  if (reuse.cache->graphs.hits > 0) reuse.source = OptimizationSource::kJit;
  return reuse;
}

}  // namespace planish
