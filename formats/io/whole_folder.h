// A folder that appears whole or not at all. Errors name the path.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/types/span.h"

namespace planish {

// Has `fill` write into an empty folder. If there is a folder at `path`, the new entries replace
// those of it that are among `parts`, and inherit their permissions; its other entries stay. Where
// that takes several steps, as in a mount point, the first part is absent until all others are new.
absl::Status WriteWholeFolder(const std::string& path, absl::Span<const char* const> parts,
                              absl::FunctionRef<absl::Status(const std::filesystem::path&)> fill);

absl::Status MakeFolder(const std::filesystem::path& path);

// All that lies under it, by relative path, each folder before its entries. Links are not followed,
// and partial outputs are left out.
std::vector<std::filesystem::path> ListTree(const std::filesystem::path& folder);

}  // namespace planish
