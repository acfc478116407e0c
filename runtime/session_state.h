// What all callables of a session share.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "core/host/cpu.h"
#include "ops/resource_table.h"
#include "ops/state/variable.h"
#include "passes/analysis/variable_uses.h"
#include "runtime/exec/cluster_compiler.h"
#include "runtime/exec/cluster_watcher.h"
#include "runtime/plan_budget.h"
#include "runtime/selection_optimizer.h"
#include "runtime/watch/profile.h"

namespace planish {

struct SessionState {
  SessionState(Module module, const SessionOptions& session_options,
               std::unique_ptr<ClusterCompiler> cluster_compiler,
               PipelineExtensions pipeline_extensions)
      : model{std::move(module)},
        options(session_options.optimizer),
        compiler(std::move(cluster_compiler)),
        extensions(std::move(pipeline_extensions)),
        profiling(session_options.profiling),
        timeout_seconds(session_options.timeout_seconds),
        pool(MakePool(session_options)) {
    if (compiler == nullptr) options.global_jit_level = JitLevel::kOff;
  }

  static ThreadPool MakePool(const SessionOptions& options) {
    if (options.host_threads.run) return ThreadPool(options.host_threads);
    return ThreadPool(options.threads > 0 ? options.threads : AvailableThreads());
  }

  // Null unless there is such a variable, and it may be frozen.
  std::shared_ptr<Variable> FindFreezable(const std::string& key) const {
    return live_variables.contains(key) ? nullptr
                                        : std::dynamic_pointer_cast<Variable>(resources.Find(key));
  }

  VariableValues FreezableValues() const {
    VariableValues values = ReadVariables();
    std::erase_if(values, [&](const auto& entry) { return live_variables.contains(entry.first); });
    return values;
  }

  VariableValues ReadVariables() const {
    VariableValues values;
    for (const Graph* graph : model.module.Graphs()) {
      for (const Node& node : *graph) {
        const std::optional<std::string> key = DeclaredVariable(node);
        const auto variable =
            std::dynamic_pointer_cast<Variable>(key ? resources.Find(*key) : nullptr);
        if (variable == nullptr) continue;
        if (absl::StatusOr<Tensor> value = variable->Read(); value.ok())
          values[*key] = *std::move(value);
      }
    }
    return values;
  }

  Model model;
  OptimizerOptions options;
  const std::unique_ptr<ClusterCompiler> compiler;
  const PipelineExtensions extensions;
  const ProfilingMode profiling;
  const std::optional<double> timeout_seconds;
  ThreadPool pool;
  ResourceTable resources;
  // Signatures write these, so freezing them would only be undone.
  VariableSet live_variables;
  std::optional<CacheFolder> cache;
  ClusterWatcher cluster_watcher;
  PlanBudget plan_budget;

  std::atomic<double> planning_seconds = 0;

  mutable std::mutex profile_mutex;
  Profile profile;
};

}  // namespace planish
