// TensorFlow's session configuration.
#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "core/options.h"

namespace planish {

// Reads a ConfigProto, binary or text, or bare OptimizerOptions as text. One that brings no
// OptimizerOptions gets the best.
absl::StatusOr<SessionOptions> ParseConfig(std::string bytes);
absl::StatusOr<SessionOptions> ReadConfig(const std::string& path);

// What a RunOptions message asks of us.
struct RunRequest {
  TraceLevel trace_level = TraceLevel::kNone;
  std::optional<double> timeout_seconds;
};
absl::StatusOr<RunRequest> ParseRunOptions(absl::string_view binary);

// As text, with those of the options that a ConfigProto has.
std::string PrintConfig(const SessionOptions& options);

}  // namespace planish
