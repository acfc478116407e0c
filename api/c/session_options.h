// The options of a session, or of an eager context.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "api/options/settings.h"

struct TF_SessionOptions {
  // Without a config there are none yet, since only a call with a status can report an old CPU.
  std::optional<planish::Settings> settings;
  std::string target;
  std::vector<std::string> allowed_folders;
};

namespace planish::c {

// `options` may be null.
absl::StatusOr<Settings> SettingsOf(const TF_SessionOptions* options);

}  // namespace planish::c
