// The commands with their flags, and how the words of a command line become arguments.
#pragma once

#include <variant>

#include "api/cli/arguments/arguments.h"

namespace planish::cli {

enum class ExitStatus : int { kSuccess = 0, kError = 1, kWrongUsage = 2 };

// An exit status means that all is done: help, the version or a usage error has been printed.
std::variant<Arguments, ExitStatus> ParseArguments(int argc, const char* const* argv);

}  // namespace planish::cli
