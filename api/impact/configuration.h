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
                                                             const SessionOptions& options);

  const Costs& costs() const { return costs_; }
  const Log& log() const { return log_; }
  const std::vector<Tensor>& first_outputs() const { return first_outputs_; }
  const Module& planned() const { return *planned_; }
  Session& session() { return *session_; }

  absl::Status Run(const RunOptions& options = {});
  // The microseconds of one run, with warm caches.
  absl::StatusOr<double> Sample(const RunOptions& options = {});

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

}  // namespace planish
