// Which layers of a model can be narrow, and what each costs in each precision.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "runtime/session.h"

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

// Makes the runs in a new session, and sums the costs over them. The layers are in the order in
// which they first ran.
absl::StatusOr<std::vector<LayerCost>> CountLayerCosts(std::unique_ptr<Session> session,
                                                       const Selection& selection, JitLevel level,
                                                       absl::Span<const std::vector<Tensor>> runs);

}  // namespace planish
