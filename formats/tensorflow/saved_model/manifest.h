// The list of files by which an export can later be told from a user's own work.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

#include "absl/status/statusor.h"

namespace planish {

// By path within a folder.
using Checksums = std::map<std::string, uint32_t>;

absl::StatusOr<uint32_t> ChecksumOfFile(const std::filesystem::path& file);

// `graph` is what will become saved_model.pb in `folder`, which has all its other files already.
absl::Status AppendManifest(const std::filesystem::path& folder, std::string& graph);

// The files of the SavedModel in `folder` as they were exported. Empty if Planish did not write its
// graph, or that has changed since.
Checksums ReadManifest(const std::filesystem::path& folder);

}  // namespace planish
