// The flags that several commands share.
#pragma once

#include <CLI/CLI.hpp>
#include <string>

#include "api/cli/arguments/arguments.h"

namespace planish::cli {

void AddInputOptions(CLI::App& app, Arguments& arguments);
void AddModelOptions(CLI::App& app, Arguments& arguments);
void AddSelectionOptions(CLI::App& app, const std::string& feed_help, Arguments& arguments);
void AddShapePins(CLI::App& app, Arguments& arguments);
void AddOptimizerOptions(CLI::App& app, Arguments& arguments);
void AddWatchingOptions(CLI::App& app, Arguments& arguments);
void AddThreads(CLI::App& app, const std::string& help, Arguments& arguments);
// What to run, on what, and how.
void AddWorkloadOptions(CLI::App& app, Arguments& arguments);
// Those, and how to watch, cache and stop the run.
void AddRunOptions(CLI::App& app, Arguments& arguments);

}  // namespace planish::cli
