// Reads the text form of primitives. docs/jit.md has the grammar.
#pragma once

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "primitives/program.h"

namespace planish::prim {

// The program is verified.
absl::StatusOr<Program> ParseProgram(absl::string_view text);

}  // namespace planish::prim
