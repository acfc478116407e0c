// Runs graphs on any shapes, by planning for the sets of shapes that come up.
#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graph/call_graph.h"
#include "graph/module.h"
#include "ops/kernel.h"
#include "ops/lower.h"
#include "runtime/exec/cluster_compiler.h"
#include "runtime/exec/cluster_watcher.h"
#include "runtime/exec/executor.h"
#include "runtime/exec/free_graph_cache.h"
#include "runtime/exec/kept_plan.h"
#include "runtime/exec/shape_counter.h"

namespace planish {

// How graphs are prepared. By default they run as they are written.
struct PlanningPolicy {
  // Binds the main graph's parameters to these shapes, and may optimize it and form clusters. If
  // shapes vary, the plan may run only a few times.
  std::function<absl::Status(Module&, absl::Span<const Shape>, bool shapes_vary)> specialize;
  // These are needed if there will be clusters.
  ClusterCompiler* compiler = nullptr;
  JitLevel jit_level = JitLevel::kOff;
  ArithmeticChooser arithmetic_of;
  ThreadPool* pool = nullptr;
  // May be empty.
  ClusterWatcher watcher;
  // These may be null.
  PlanActivity* activity = nullptr;
  CodeStore* code_store = nullptr;
  // Whether graphs may be compiled for free sizes, in place of being specialized.
  bool compiles_free_sizes = false;
  // If not null, the time that the main graph's plans take to build is added to it.
  std::atomic<double>* planning_seconds = nullptr;
};

// The form in which kernels and callees take their tensors.
template <typename T>
absl::InlinedVector<T*, 8> PointersTo(absl::Span<T> tensors) {
  absl::InlinedVector<T*, 8> pointers;
  for (T& tensor : tensors) pointers.push_back(&tensor);
  return pointers;
}

// About how much memory `copy` holds that `source` does not.
int64_t OwnBytes(const Module& copy, const Module& source);

class ModuleRunner;

// One graph of a module. Thread-safe.
//
// The first few sets of shapes, those that are prepared and those that turn out hot get code of
// their own. Others run on code for free sizes, if that serves the whole graph. If not, they share
// a general plan, which assumes no more than the graph declares, and calls regions that it serves.
// As a last resort the main graph is specialized for each set. A function is not, since it may see
// a new one on every iteration of a loop.
class GraphRunner : public Callee {
 public:
  enum class Role {
    kMain,
    // A function that defer-regions made.
    kRegion,
    kFunction,
  };

  GraphRunner(const Graph& graph, ModuleRunner& owner, Role role);
  ~GraphRunner() override;

  // Either keeps the plan alive, but not this runner.
  struct Prepared {
    std::shared_ptr<const Module> module;
    std::shared_ptr<const Executor> executor;
  };
  absl::StatusOr<Prepared> Prepare(absl::Span<const TensorType> types);
  // Fails, saying why, if the graph can't be compiled for free sizes.
  absl::Status PrepareFree(const ShapePattern& pattern);
  absl::Status Call(absl::Span<const Tensor* const> arguments, absl::Span<Tensor* const> results,
                    const RunContext& context) override;
  absl::Status CallConsuming(absl::Span<Tensor> arguments, absl::Span<Tensor* const> results,
                             const RunContext& context) override;
  absl::Status PlanAhead() override;

  // The most recently used first. They must not outlive this runner.
  std::vector<std::shared_ptr<KeptPlan>> plans();
  // Returns whether that was its last one.
  bool Forget(const KeptPlan& plan);

 private:
  struct Specialization;
  using Types = std::vector<TensorType>;
  using TypeSource = absl::FunctionRef<const TensorType&(size_t)>;

  absl::Status Run(TypeSource type_of, absl::FunctionRef<void(int, Tensor&)> argument,
                   absl::Span<Tensor* const> results, const RunContext& context);
  absl::StatusOr<std::shared_ptr<Specialization>> SpecializationFor(TypeSource type_of,
                                                                    bool is_declared);
  absl::StatusOr<std::shared_ptr<Specialization>> Choose(TypeSource type_of, bool is_declared);
  void Trim();
  void NoteUse(Specialization& specialization) const;
  // For types that have no code of their own yet. `runs` is how often they have run lately.
  bool GetsExactCode(const Types& types, bool is_declared, int runs) const;
  bool MayUseFreeCode() const;
  bool SharesGeneralPlan(bool is_exact, int runs) const;
  absl::Status Build(Specialization& specialization);
  // Returns whether there is code for free sizes that serves it.
  absl::StatusOr<bool> BuildOnFreeCode(Specialization& specialization);
  absl::Status Specialize(Specialization& specialization);

  const Graph& graph_;
  ModuleRunner& owner_;
  const Role role_;
  Types declared_types_;
  std::mutex mutex_;
  // The most recently used first.
  std::list<std::shared_ptr<Specialization>> cache_;
  std::shared_ptr<Specialization> general_;
  size_t exact_specializations_ = 0;
  ShapeCounter runs_;
  std::optional<FreeGraphCache> free_;
  std::atomic<int> misses_of_free_code_ = 0;
};

// The runners of a module's main graph and functions. The module must outlive it. Thread-safe.
class ModuleRunner : public CalleeTable {
 public:
  explicit ModuleRunner(const Module& module, PlanningPolicy policy = {});
  // For what one of `parent`'s graphs became when its shapes were bound. Its functions may have
  // learnt shapes and constants, so they get plans of their own.
  ModuleRunner(const Module& module, ModuleRunner& parent);

  GraphRunner& main() { return main_; }
  absl::StatusOr<Callee*> Find(const FunctionRef& function) override;

  int compiled_clusters() const { return compiled_clusters_; }
  std::vector<std::shared_ptr<KeptPlan>> PlansOfFunctions();

 private:
  friend class GraphRunner;

  // For the plans of the functions below one plan of the main graph. Each of them has plans of its
  // own for its callees, so nested calls multiply them.
  struct Budget {
    explicit Budget(const Module& root);

    std::atomic<int64_t> nodes;
    std::atomic<double> seconds;
  };

  // Once it is false, functions run as they are, and share the plans of their callees.
  bool MaySpecialize() const;

  const Module& module_;
  // The root has a policy, and the others a call graph.
  const PlanningPolicy policy_;
  const std::optional<CallGraph> calls_;
  ModuleRunner& root_ = *this;
  const int depth_ = 0;
  // Null for the root.
  const std::shared_ptr<Budget> budget_;
  // For the root: whether its main graph's general plan does the heavy work in free code, as far as
  // is known.
  std::atomic<bool> has_fast_general_plan_ = false;
  GraphRunner main_;
  std::mutex mutex_;
  std::map<std::string, GraphRunner> functions_;
  std::atomic<int> compiled_clusters_ = 0;
};

}  // namespace planish
