// Whole files in and out. Errors name the path.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace planish {

// "PATH: can't ACTION: " and what errno says.
absl::Status LastFileError(absl::string_view action, const std::string& path);

absl::Status CheckFileSize(const std::string& path, int64_t bytes);

absl::StatusOr<std::string> ReadFile(const std::string& path);

// The file appears whole or not at all. A device or pipe, which can't be replaced, is written to.
absl::Status WriteFile(const std::string& path, absl::string_view contents);

// An unused name in the folder of `path`, under which to write what will replace it.
std::string PartialBeside(const std::string& path);

// The absolute path without links or a final slash. It need not exist. Empty if that can't be done.
std::string ResolvePath(const std::string& path);

// Once links are followed.
bool LiesUnder(const std::string& path, const std::string& folder);
// Whether it lies under the folder of `file`. If that is a link, as in a download cache, the folder
// that it leads to counts as well.
bool LiesWith(const std::string& path, const std::string& file);

}  // namespace planish
