// The flags that several commands share, other than those of the table of options.
#pragma once

#include <CLI/CLI.hpp>

#include "api/cli/arguments/arguments.h"

namespace planish::cli {

void AddModelFlags(CLI::App& app, Arguments& arguments);
void AddInputFlags(CLI::App& app, Arguments& arguments);
// Which part of the model to write.
void AddExportFlags(CLI::App& app, Arguments& arguments);
void AddWatchingFlags(CLI::App& app, Arguments& arguments);
// What to run, and on which values.
void AddWorkloadFlags(CLI::App& app, Arguments& arguments);
// The workload's flags, and those that watch the passes and the run.
void AddRunFlags(CLI::App& app, Arguments& arguments);

}  // namespace planish::cli
