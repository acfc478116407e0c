// Gives each layer the fastest precision that keeps the outputs within a bound.
// docs/max-error.md has the method.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/options.h"
#include "offline/output_error.h"
#include "runtime/session.h"

namespace planish {

// Hears how many of a stage's steps are done.
using SearchProgress = std::function<void(absl::string_view stage, int done, int total)>;

struct PrecisionSearch {
  // Each call gives a new float32 session, with a compiler and the model's first state.
  std::function<absl::StatusOr<std::unique_ptr<Session>>()> start_session;
  JitLevel jit_level = JitLevel::kOn2;
  Selection selection;
  // The feeds of each run. Every second run is held out, so there must be two.
  std::vector<std::vector<Tensor>> runs;
  int64_t samples_per_run = 1;
  // Without a bound every layer is int8, and the runs only calibrate that.
  std::optional<double> max_error;
  // For the code that measures the layers' inputs.
  std::shared_ptr<ClusterCompiler> compiler;
  // May be empty.
  SearchProgress progress;
};

struct PrecisionChoice {
  struct Layer {
    std::string name;
    Precision precision = Precision::kFloat32;
    // The outputs' error if no other layer is narrow. Only a search with a bound measures it.
    std::optional<double> error;
    // The share of all layers' float32 cost that it saves.
    double gain = 0;
    Calibration calibration;
  };

  void ApplyTo(OptimizerOptions& options) const;

  std::vector<Layer> layers;
  // For layers that only other shapes or branches would make narrow.
  Precision others = Precision::kFloat32;
  std::optional<double> max_error;
  // On the samples that were held out.
  OutputError error;
  int64_t searched_samples = 0;
  int64_t held_out_samples = 0;
};

absl::StatusOr<PrecisionChoice> ChoosePrecisions(const PrecisionSearch& search);

}  // namespace planish
