#include "api/cli/flags/options.h"

#include "core/status.h"
#include "formats/tensorflow/config.h"

namespace planish::cli {

absl::StatusOr<SessionOptions> ResolveOptions(const Arguments& arguments) {
  SessionOptions options;
  if (!arguments.config.empty()) {
    ASSIGN_OR_RETURN(options, ReadConfig(arguments.config));
  }
  return arguments.AppliedTo(std::move(options));
}

}  // namespace planish::cli
