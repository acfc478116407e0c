// Times two configurations against each other.
#pragma once

#include <functional>

#include "api/impact/comparison.h"
#include "api/impact/configuration.h"

namespace planish {

using Timer =
    std::function<absl::StatusOr<Comparison>(Configuration& before, Configuration& after)>;

// Measures until the comparison is settled, or else for `seconds`.
absl::StatusOr<Timer> TimeForAtMost(double seconds);

}  // namespace planish
