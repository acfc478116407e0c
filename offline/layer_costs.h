// Which layers of a model can be narrow, and what each costs in each precision.
#pragma once

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "offline/cluster_runs.h"
#include "runtime/layer_names.h"

namespace planish {

// In the time of one float32 multiply-add. It is counted and not timed, so it is always the same.
struct LayerCost {
  double In(Precision precision) const {
    return precision == Precision::kInt8 ? int8 : precision == Precision::kInt16 ? int16 : float32;
  }

  // As LayerNames has it.
  std::string name;
  double float32 = 0;
  double int16 = 0;
  double int8 = 0;
};

// Sums the costs over the runs that its visitors see. It outlives those.
class CostCounter {
 public:
  CostCounter(const LayerNames& names, JitLevel level) : names_(names), level_(level) {}

  absl::StatusOr<ClusterVisitor> VisitorOf(const Graph& cluster);
  // In the order in which they first ran.
  const std::vector<LayerCost>& layers() const { return totals_; }

 private:
  void Add(const LayerCost& layer);

  const LayerNames& names_;
  const JitLevel level_;
  std::vector<LayerCost> totals_;
  absl::flat_hash_map<std::string, size_t> positions_;
};

}  // namespace planish
