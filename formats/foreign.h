// What people take for a TensorFlow graph, though it is not. Each message says what to do.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "formats/model/reader.h"
#include "graph/module.h"

namespace planish {

// Knows Git LFS pointers, other frameworks' models, archives and web pages.
bool IsForeign(absl::string_view start);
// The import of a ModelReader that only explains such an input.
absl::StatusOr<LoadedModel> RefuseForeign(ModelInput input, const OpRegistry& ops,
                                          const LoadOptions& options);

// Why a folder that holds no model of TensorFlow's can't be loaded.
absl::Status ExplainFolder(const std::string& path);

}  // namespace planish
