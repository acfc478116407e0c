// Learns from samples how to center and smooth each layer's input for int8.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/precision.h"
#include "offline/cluster_runs.h"
#include "runtime/exec/cluster_compiler.h"
#include "runtime/layer_names.h"

namespace planish {

// It outlives its visitors.
class Calibrator {
 public:
  Calibrator(const LayerNames& names, ClusterCompiler& compiler)
      : names_(names), compiler_(compiler) {}

  absl::StatusOr<ClusterVisitor> VisitorOf(const Graph& cluster);
  // Empty if the layer has no constant weights, or has met numbers that are not finite.
  Calibration CalibrationOf(const std::string& layer) const;

 private:
  class Probe;

  // Sums over all runs, for each step of K.
  struct Moments {
    double rows = 0;
    std::vector<double> inputs;
    std::vector<double> squared_inputs;
    std::vector<double> squared_weights;
  };

  const LayerNames& names_;
  ClusterCompiler& compiler_;
  std::map<std::string, Moments> layers_;
};

}  // namespace planish
