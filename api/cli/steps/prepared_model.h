// Everything that `run` and `bench` do before the first run.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "api/cli/arguments/arguments.h"
#include "api/cli/steps/inputs.h"
#include "offline/precision_search.h"
#include "runtime/session.h"

namespace planish::cli {

struct PreparedModel {
  absl::StatusOr<std::vector<Tensor>> Run();
  // Names the model in an error, and adds what the user can do about it. An OK status passes.
  absl::Status Explain(const absl::Status& error) const;

  std::string path;
  // What is left of the timeout for the first run, after loading and compiling.
  std::optional<Cancellation> first_deadline;
  TraceLevel trace_level = TraceLevel::kNone;
  // The last run's trace.
  Trace trace;
  // Nothing restores or initializes its state, if it has any.
  bool lacks_setup = false;
  std::optional<PrecisionChoice> precisions;
  std::unique_ptr<Session> session;
  Callable* callable = nullptr;
  std::vector<Tensor> feeds;
  // Their keys are what the user calls them.
  std::vector<Endpoint> outputs;
  // Reading the model, restoring its variables and filling its tables.
  double load_ms = 0;
  int64_t load_peak_bytes = 0;
  // Optimizing, planning and compiling it.
  double prepare_ms = 0;
};

absl::StatusOr<PreparedModel> PrepareModel(const Arguments& arguments, MissingValues missing);

}  // namespace planish::cli
