// The planish program, for main() and for the Python package.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "api/options/plugins.h"

namespace planish::cli {

// Runs the files of --plugin.
using PluginLoader = std::function<absl::StatusOr<Plugins>(const std::vector<std::string>& paths)>;

// Returns the exit status.
int Main(int argc, const char* const* argv, const PluginLoader& load_plugins = nullptr);

}  // namespace planish::cli
