// A model under one set of options, ready to be timed.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "api/impact/workload.h"
#include "runtime/session.h"

namespace planish {

// How a model is prepared and run.
struct Recipe {
  SessionOptions options;
  // The user's own, which run among the built-in ones.
  std::vector<Pass> passes;
};

inline Recipe RecipeOf(const Settings& settings) {
  return {settings.session, settings.plugins.passes};
}

// The names of the passes that run, in their order.
absl::StatusOr<std::vector<std::string>> PassesUnder(const Recipe& recipe);

struct Costs {
  // Both count the graph as it is planned for the feeds' shapes.
  int64_t nodes = 0;
  int64_t constant_bytes = 0;
  // The model's weights, and the most that the session added to them up to its first answer.
  int64_t peak_bytes = 0;
  double optimize_ms = 0;
  double compile_ms = 0;
};

class Configuration {
 public:
  // What the passes did, up to the first answer.
  struct Log {
    std::set<std::string> active_passes;
    // The pass, and what it declined.
    std::set<std::pair<std::string, std::string>> refusals;
  };

  // Makes one run. The workload must outlive the configuration.
  static absl::StatusOr<std::shared_ptr<Configuration>> Make(const Workload& workload,
                                                             const Recipe& recipe);

  const Costs& costs() const { return costs_; }
  const Log& log() const { return log_; }
  const std::vector<Tensor>& first_outputs() const { return first_outputs_; }
  const Module& planned() const { return *planned_; }
  int threads() const { return session_->threads(); }

  absl::Status Run(const RunOptions& options = {});
  // The microseconds of one run, with warm caches.
  absl::StatusOr<double> Sample(const RunOptions& options = {});
  // Of one typical run.
  absl::StatusOr<Profile> TakeProfile();

 private:
  class PassClock;
  class CompilerClock;

  absl::Span<const Tensor> feeds_;
  Costs costs_;
  Log log_;
  std::unique_ptr<Session> session_;
  Callable* callable_ = nullptr;
  std::shared_ptr<const Module> planned_;
  std::vector<Tensor> first_outputs_;
};

using ConfigurationPtr = std::shared_ptr<Configuration>;

// The first outputs of two configurations of one recipe, with no tensor for those that are random.
std::vector<Tensor> SteadyOutputs(const Configuration& first, const Configuration& second);

}  // namespace planish
