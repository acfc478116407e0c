// The files that a command reads and writes, taken together.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "api/cli/arguments/arguments.h"
#include "api/export/destination.h"

namespace planish::cli {

// The path of standard input for "-", and otherwise the path itself.
std::string ResolveInput(const std::string& path);

// Replaces each "-" with the path of a standard stream. Fails if two outputs are the same, or two
// inputs are standard input.
absl::Status ResolveStreams(Arguments& arguments);

bool WritesToStandardOutput(const Arguments& arguments);

Destination DestinationAt(const std::string& path, const Arguments& arguments);

// Fails if an output would replace an input, or a model. The model that `optimize` or `compile`
// writes is left to Destination::CheckExport.
absl::Status CheckOutputs(const Arguments& arguments);

}  // namespace planish::cli
