// Optimizes one selection of a session's model, reusing what an earlier process has done.
#pragma once

#include <optional>

#include "formats/tensorflow/function/optimized_function.h"
#include "passes/prepare/freeze_variables.h"
#include "runtime/cache/cached_optimizer.h"
#include "runtime/cache/code_cache.h"
#include "runtime/watch/value_panic.h"

namespace planish {

// What spared a session work. docs/cache.md has the rules.
struct Reuse {
  OptimizationSource source = OptimizationSource::kUnspecified;
  double saved_ms = 0;
  std::optional<CacheReport> cache;
};

class SelectionOptimizer {
 public:
  struct Caching {
    CacheFolder folder;
    ThreadPool& pool;
    // The present value of each variable that may be frozen.
    VariableValues variables;
  };

  // The three must outlive it.
  SelectionOptimizer(const Model& model, const OptimizerOptions& options,
                     const PipelineExtensions& extensions, ProfilingMode profiling)
      : model_(model),
        options_(options),
        extensions_(extensions),
        panics_((profiling & kAnyPanic) != 0),
        evaluator_(profiling) {}

  // As OptimizeForSession, on a copy of the model's module. It is called once, and first.
  absl::StatusOr<Module> Select(const Selection& selection, const FrozenValues& freeze,
                                const std::optional<Caching>& caching);
  // For PlanningPolicy. Thread-safe.
  absl::Status Specialize(Module& module, absl::Span<const Shape> shapes, bool shapes_vary);

  // What Select did. After a hit in the cache it lists no passes.
  const OptimizationReport& report() const { return report_; }
  // Whether the graph may be compiled with no call of Specialize.
  bool MayCompileWhole() const;
  Reuse reuse() const;
  // Null unless Select has used a cache.
  CodeStore* code_store() { return code_ ? &*code_ : nullptr; }

 private:
  absl::StatusOr<Module> OptimizeOrFind(const Selection& selection, const FrozenValues& freeze,
                                        const std::optional<Caching>& caching);

  const Model& model_;
  const OptimizerOptions& options_;
  const PipelineExtensions& extensions_;
  const bool panics_;
  const PanickingEvaluator evaluator_;
  OptimizationReport report_;
  std::optional<ReportingFolder> folder_;
  std::optional<CachedOptimizer> cache_;
  std::optional<CodeCache> code_;
  bool bypasses_cache_ = false;
};

}  // namespace planish
