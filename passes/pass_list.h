// The passes that options control, in their order.
#pragma once

#include <vector>

#include "passes/pass.h"
#include "passes/prepare/freeze_variables.h"

namespace planish {

// Pruning comes before them all: feeds decide what is constant.
struct PassList {
  std::vector<absl::string_view> Names() const;
  // Null if no pass has that name.
  const Pass* Find(absl::string_view name) const;

  // Once for each selection.
  std::vector<Pass> opening;
  // To a fixed point, and again whenever shapes are bound.
  std::vector<Pass> simplifying;
  // Only once shapes are bound, since their results can't be exported: the first among those that
  // simplify, and the second after them.
  std::vector<Pass> specializing;
  std::vector<Pass> lowering;
};

enum class Purpose { kSession, kExport };

// Each is enabled as the levels and flags say.
PassList BuiltinPasses(const OptimizerOptions& options, Purpose purpose = Purpose::kSession,
                       FreezeVariables freeze = {});

}  // namespace planish
