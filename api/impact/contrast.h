// One model or recipe against another: their time, memory, ops and outputs.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "api/impact/timer.h"
#include "formats/report/drawing.h"

namespace planish {

// The most that each of a contrast's two comparisons takes, unless the user says.
inline constexpr double kDefaultContrastSeconds = 5;

struct Contestant {
  const Workload& workload;
  Recipe recipe;
  // What an error blames.
  std::string name;
};

struct Contrast {
  struct Side {
    Costs costs;
    int threads = 1;
    // Of the graph that runs.
    std::vector<Drawing::Box> boxes;
    Profile profile;
  };

  struct Output {
    std::string key;
    // As Difference::relative, and as OutputError::overall. Nothing if it is random on either side.
    std::optional<double> change;
    std::optional<double> error;
  };

  struct Op {
    struct Use {
      int64_t nodes = 0;
      // Its share of the profile, as a part of the side's time in `latency`.
      double microseconds = 0;
    };

    std::string name;
    Use before;
    Use after;
  };

  // The largest change of an output. Nothing if none could be compared.
  std::optional<double> OutputChange() const;
  // The verdict on time, and a sentence on the outputs.
  std::string Summary() const;

  std::vector<WorkloadInput> inputs;
  Side before;
  Side after;
  Comparison latency;
  // Those that both sides have.
  std::vector<Output> outputs;
  // The largest change of time first.
  std::vector<Op> ops;
  std::vector<std::string> warnings;
};

absl::StatusOr<Contrast> MeasureContrast(const Contestant& before, const Contestant& after,
                                         const Timer& timer, Dialect dialect);

// For two models that have no pins yet. Both get the same values, for `arguments` as in
// MakeWorkload.
struct ContrastRequest {
  const Model& model;
  const Settings& settings;
  const Model& baseline;
  const Settings& baseline_settings;
  Choice choice;
  std::vector<NamedTensor> arguments;
  MissingValues missing;
};
absl::StatusOr<Contrast> MeasureContrast(const ContrastRequest& request, const Timer& timer);

}  // namespace planish
