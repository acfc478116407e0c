// What a command says during and after the search of --max-error.
#pragma once

#include <optional>
#include <string>

#include "offline/precision_search.h"

namespace planish::cli {

// Writes to standard error: one line for each stage on a terminal, and otherwise a few.
void ShowSearchProgress(absl::string_view stage, int done, int total);

// Empty if there was no search.
std::string FormatPrecisions(const std::optional<PrecisionChoice>& choice);

}  // namespace planish::cli
