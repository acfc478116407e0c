// A model from whatever it was written to. docs/formats.md has the rules.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "formats/model/reader.h"

namespace planish {

// The format is recognised by content. The weights are read now: the setup run that restores them
// opens no file.
absl::StatusOr<LoadedModel> LoadModel(const std::string& path, const OpRegistry& ops,
                                      const LoadOptions& options = {});
// A model without a folder, so with no checkpoint or assets but those that its bytes hold.
absl::StatusOr<LoadedModel> ParseModel(std::string bytes, const OpRegistry& ops,
                                       const LoadOptions& options = {});

}  // namespace planish
