// Measures what each pass and each JIT level buys. docs/impact.md has the method.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "api/impact/comparison.h"
#include "api/impact/configuration.h"

namespace planish {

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

struct Recommendation {
  // The best options, as far as a ConfigProto can express them.
  OptimizerOptions options;
  // The passes without which the model ran faster.
  std::vector<std::string> passes_to_disable;
  // The best options against the graph as written.
  Comparison latency;
  double extra_prepare_ms = 0;
  // Nothing if it is no faster.
  std::optional<int64_t> payback_runs;
};

struct Impact {
  int threads = 1;
  // The graph as written, then each pass against the row before it.
  std::vector<ImpactRow> added;
  // The whole pipeline, then each pass against the whole.
  std::vector<ImpactRow> left_out;
  // Each JIT level against the one before it.
  std::vector<ImpactRow> jit_levels;
  // Each narrow precision that the options allow, and that changes the outputs.
  std::vector<PrecisionRow> precisions;
  Recommendation best;
  Configuration::Log log;
};

// Is told what comes next, and how much of the work is done.
using Progress = std::function<void(const std::string& next, double share)>;

// `seconds` is for each comparison.
absl::StatusOr<Impact> MeasureImpact(const Workload& workload, const SessionOptions& options,
                                     double seconds, const Progress& progress = nullptr);

}  // namespace planish
