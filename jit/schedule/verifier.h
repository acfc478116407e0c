// Checks nests together with their schedules.
#pragma once

#include "absl/status/status.h"
#include "jit/schedule/schedule.h"

namespace planish::jit {

// Checks the rules of jit/ir/verifier.h, and that code can be emitted for each schedule.
absl::Status Verify(const ScheduledProgram& program);

}  // namespace planish::jit
