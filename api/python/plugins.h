// Passes and ops that are written in Python.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "api/options/plugins.h"

namespace planish::python {

// For the command line, which runs without the GIL. An exception stays set.
absl::StatusOr<Plugins> LoadPluginFiles(const std::vector<std::string>& paths);

}  // namespace planish::python
