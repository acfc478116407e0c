// What a pass is, and what it is given.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/options.h"
#include "graph/backend.h"
#include "graph/module.h"
#include "passes/report.h"

namespace planish {

// Called around every run of every pass. An error stops the pipeline.
class PassObserver {
 public:
  virtual ~PassObserver() = default;
  virtual absl::Status BeforePass(absl::string_view /*pass*/, const Module& /*module*/) {
    return absl::OkStatus();
  }
  virtual absl::Status AfterPass(absl::string_view /*pass*/, const Module& /*module*/,
                                 bool /*changed*/) {
    return absl::OkStatus();
  }
  // Once for each refusal that goes into the report.
  virtual void OnRefusal(absl::string_view /*pass*/, absl::string_view /*refusal*/) {}
};

struct Pass;

struct PipelineContext {
  const OptimizerOptions& options;
  const NodeEvaluator& evaluator;
  const CompilabilityOracle& oracle;
  PassObserver* observer = nullptr;
  const std::vector<Pass>* custom_passes = nullptr;
};

// One pass's view of the pipeline. It lasts for all the runs of that pass.
class PassContext {
 public:
  PassContext(const PipelineContext& pipeline, absl::string_view name)
      : pipeline_(pipeline), statistics_{.name = std::string(name)} {}

  const OptimizerOptions& options() const { return pipeline_.options; }
  const NodeEvaluator& evaluator() const { return pipeline_.evaluator; }
  absl::Status CanCompile(const Node& node) const {
    return pipeline_.oracle.CanCompile(node, /*keeps_bits=*/options().strict_math);
  }

  void Count(const std::string& counter, int64_t amount = 1) {
    statistics_.counters[counter] += amount;
  }
  // Records why the pass leaves `node` alone. Saying it again in a later round adds nothing.
  void Refuse(const Node& node, absl::string_view reason);

  PassStatistics& statistics() { return statistics_; }

 private:
  const PipelineContext& pipeline_;
  PassStatistics statistics_;
  absl::flat_hash_set<std::string> refusals_;
};

// Returns whether it changed the module. It finds no dead nodes, and may leave some. It keeps nodes
// in order and shapes up to date, and each control result stays a node of its own, under its name.
using PassFunction = std::function<absl::StatusOr<bool>(Module&, PassContext&)>;

enum class Rounding {
  // Every result keeps its bits.
  kExact,
  kChanged,
};

struct Pass {
  // Strict math overrides all else.
  bool RunsUnder(const OptimizerOptions& options) const;

  absl::string_view name;
  bool is_enabled;
  PassFunction run;
  Rounding rounding = Rounding::kChanged;
  absl::string_view summary;
  // Whether it leaves nodes that only compiled code runs well, and TensorFlow perhaps not at all.
  bool is_only_for_runs = false;
};

// What a program adds to the pipeline. A session may use both from several threads at once.
struct PipelineExtensions {
  PipelineContext ContextFor(const OptimizerOptions& options, const NodeEvaluator& evaluator,
                             const CompilabilityOracle& oracle) const {
    return {options, evaluator, oracle, observer.get(), &passes};
  }

  // They follow the built-in passes that simplify, and are repeated with them.
  std::vector<Pass> passes;
  std::shared_ptr<PassObserver> observer;
};

// Applies `rewrite` to the main graph and to each function's body. Returns whether any changed.
absl::StatusOr<bool> RewriteEachGraph(Module& module,
                                      absl::FunctionRef<absl::StatusOr<bool>(Graph&)> rewrite);
// As RewriteEachGraph, but skips the graphs that have no op for which `op` holds.
absl::StatusOr<bool> RewriteGraphsWith(absl::FunctionRef<bool(const OpDef&)> op, Module& module,
                                       absl::FunctionRef<absl::StatusOr<bool>(Graph&)> rewrite);

}  // namespace planish
