// What, beside its input, decides the output of the optimizer and of the compiler.
#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace planish {

// Equal only for the same build of the program and of each library that it has loaded, on the same
// kind of CPU. Folding computes with all three. Fails if one of them can't be identified.
absl::StatusOr<std::string> EnvironmentIdentity();

}  // namespace planish
