// The flags that come from the table of options.
#pragma once

#include <CLI/CLI.hpp>

#include "api/cli/arguments/arguments.h"

namespace planish::cli {

// Adds a flag for each option that has an effect on the task.
void AddOptionFlags(CLI::App& app, Tasks task, Arguments& arguments);

}  // namespace planish::cli
