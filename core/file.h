// Whole files in and out. Errors name the path.
#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace planish {

// "PATH: can't ACTION: " and what errno says.
absl::Status LastFileError(absl::string_view action, const std::string& path);

absl::Status CheckFileSize(const std::string& path, int64_t bytes);

// Fills `buffer` from an open file, and returns the bytes read: fewer only where the file ends. It
// starts at `offset`, or else at the file's position. A cancellation stops it, also in a silent
// pipe.
absl::StatusOr<size_t> ReadInto(absl::Span<char> buffer, int file, const std::string& path,
                                std::optional<int64_t> offset = std::nullopt);

absl::StatusOr<std::string> ReadFile(const std::string& path);

// The file appears whole or not at all, with the permissions of the one that it replaces. What
// can't be replaced is written to: an open descriptor, a device, a pipe or a mount point.
absl::Status WriteFile(const std::string& path, absl::string_view contents);

// The open descriptor that a path such as /dev/stdout or /dev/fd/3 stands for. A file to which
// standard output or error is redirected stands for that stream.
std::optional<int> DescriptorAt(const std::string& path);

// Whether two open descriptors lead to one file, pipe or terminal.
bool AreOneFile(int first, int second);

// An unused name in the folder of `path`, under which to write what will replace it.
std::string PartialBeside(const std::string& path);
// Whether PartialBeside gave this name.
bool IsPartial(absl::string_view name);

// The mode and access lists, and as much of the ownership as the process may give away.
void CopyPermissions(const std::string& from, const std::string& to);
// Waits for the disk. Not every file system can for a folder, so a failure is ignored.
void Sync(const std::string& path);

// The absolute path without links or a final slash. It need not exist. Empty if that can't be done.
std::string ResolvePath(const std::string& path);

// Once links are followed.
bool LiesUnder(const std::string& path, const std::string& folder);
// Whether it lies under the folder of `file`. If that is a link, as in a download cache, the folder
// that it leads to counts as well.
bool LiesWith(const std::string& path, const std::string& file);

}  // namespace planish
