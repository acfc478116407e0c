// Measures what each pass and each JIT level buys. docs/impact.md has the method.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "api/impact/change.h"
#include "api/impact/timer.h"

namespace planish {

// The most that each comparison takes, unless the user says.
inline constexpr double kDefaultImpactSeconds = 2;

struct ImpactRow {
  std::string name;
  Costs costs;
  // Against the graph as written, as Difference::relative. Random outputs don't count.
  double output_change = 0;
  // Nothing for the first row, and if the pass leaves the graph as it is.
  std::optional<Comparison> latency;
};

struct PrecisionRow {
  Precision precision;
  // Both against float32. The error is OutputError::overall, and random outputs don't count.
  double error = 0;
  Comparison latency;
};

struct Trial {
  Change change;
  Comparison latency;
};

struct Recommendation {
  // The changes that paid twice, each against the recipe with those before it.
  std::vector<Trial> changes;
  // How many changes were tried, and for how many of them the time did not suffice.
  int tried = 0;
  int undecided = 0;
  // The options with the changes, as far as a ConfigProto can express them.
  OptimizerOptions options;
  // The passes without which the model ran faster.
  std::vector<std::string> passes_to_disable;
  // The best options against the graph as written, on the scale of Impact::overall.
  Comparison latency;
  double extra_prepare_ms = 0;
  // Nothing if it is no faster.
  std::optional<int64_t> payback_runs;
};

struct Impact {
  // Every time that a report shows is a multiple of this one, since the machine's speed drifts from
  // one comparison to the next.
  double run_us() const { return overall.after_us; }

  std::vector<WorkloadInput> inputs;
  OptimizerOptions options;
  // Whether the passes, the JIT level and the precision are those of a user who brings no options.
  bool are_defaults = true;
  int threads = 1;
  // The given options against the graph as written.
  Comparison overall;
  // The graph as written, then each pass against the row before it.
  std::vector<ImpactRow> added;
  // The whole pipeline, then each pass against the whole.
  std::vector<ImpactRow> left_out;
  // Each JIT level against the one before it.
  std::vector<ImpactRow> jit_levels;
  // Each narrow precision that the options allow, and that changes the outputs. The most exact
  // comes first.
  std::vector<PrecisionRow> precisions;
  Recommendation best;
  // Both under the given options.
  Configuration::Log log;
  Profile profile;
};

// Is told what comes next, and how much of the work is done.
using Progress = std::function<void(const std::string& next, double share)>;

absl::StatusOr<Impact> MeasureImpact(const Workload& workload, const Recipe& recipe,
                                     const Timer& timer, const Progress& progress = nullptr);

}  // namespace planish
