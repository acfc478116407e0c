// The files into which `run` writes its results.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "api/cli/arguments/arguments.h"
#include "formats/numpy/numpy.h"

namespace planish::cli {

// Each --output-file takes its string, and --output the other results. Returns what none took.
// Nothing is written if a result does not fit its file.
absl::StatusOr<std::vector<NamedTensor>> WriteResults(const Arguments& arguments,
                                                      const std::vector<NamedTensor>& results);

}  // namespace planish::cli
