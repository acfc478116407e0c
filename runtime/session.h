// Runs a model, with TensorFlow's feed and fetch rules.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/cancellation.h"
#include "core/options.h"
#include "core/tensor.h"
#include "graph/model.h"
#include "graph/selection.h"
#include "ops/resource_table.h"
#include "passes/pass.h"
#include "runtime/callable.h"
#include "runtime/exec/cluster_compiler.h"
#include "runtime/exec/cluster_watcher.h"
#include "runtime/selection_optimizer.h"
#include "runtime/watch/profile.h"

namespace planish {

// Holds the model's variables and tables between runs. Many threads may use a session at once.
class Session {
 public:
  // Without a compiler, every op runs on its kernel whatever the options say.
  Session(Module module, const SessionOptions& options, std::unique_ptr<ClusterCompiler> compiler,
          PipelineExtensions extensions = {});
  ~Session();

  // Makes the model's setup runs, feeding them its assets' paths.
  static absl::StatusOr<std::unique_ptr<Session>> Load(Model model, const SessionOptions& options,
                                                       std::unique_ptr<ClusterCompiler> compiler,
                                                       PipelineExtensions extensions = {});

  // For the callables that are made afterwards. Not while another thread uses the session.
  void UseCache(CacheFolder folder);
  void WatchClusters(ClusterWatcher watcher);

  // Without its setup runs, which have been made.
  const Model& model() const;
  const Module& module() const;
  int threads() const;
  ProfilingMode profiling() const;
  std::optional<double> timeout_seconds() const;
  // The profile of the runs since the last call, if the profiling mode times them.
  Profile TakeProfile();

  // How many clusters so far have had their code from a compiled file.
  int stored_clusters() const;
  // The time so far in planning and compiling for new shapes.
  double prepare_ms() const;

  // Its variables, tables and whatever else its runs have created.
  ResourceTable& resources();
  absl::Status WriteVariables(const VariableValues& values);

  // Optimizes the selection the first time that it is asked for. Fails on a wrong name, on a needed
  // placeholder that is not fed, and on ops that can't run, listing all of them.
  absl::StatusOr<Callable*> MakeCallable(const Selection& selection);
  // The same in other precisions than the options', and not kept. It shares code and weights with
  // the session's other callables.
  absl::StatusOr<std::unique_ptr<Callable>> MakeVariant(const Selection& selection,
                                                        ArithmeticOfLayer arithmetic_of);

  absl::StatusOr<std::vector<Tensor>> Run(absl::Span<const std::pair<std::string, Tensor>> feeds,
                                          std::vector<std::string> fetches,
                                          std::vector<std::string> targets = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace planish
