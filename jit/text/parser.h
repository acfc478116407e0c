// Reads the text form of loop nests and their schedules. docs/jit.md has the grammar.
#pragma once

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "jit/ir/loop_nest.h"
#include "jit/schedule/schedule.h"

namespace planish::jit {

// No nest may have a schedule. The program is verified.
absl::StatusOr<NestProgram> ParseNests(absl::string_view text);
// Every nest must have a schedule. The program is verified.
absl::StatusOr<ScheduledProgram> ParseScheduledNests(absl::string_view text);

}  // namespace planish::jit
