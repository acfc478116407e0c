// The HTML report: one file, which loads nothing else.
#pragma once

#include <string>

#include "api/impact/contrast.h"
#include "api/impact/impact.h"

namespace planish {

// Runs the workload some more, for its timeline.
absl::StatusOr<std::string> MakeImpactPage(const std::string& title, const Impact& impact,
                                           const Workload& workload, const Recipe& recipe,
                                           Dialect dialect);

std::string MakeContrastPage(const std::string& title, const Contrast& contrast);

}  // namespace planish
