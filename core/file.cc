#include "core/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <random>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "core/limits.h"
#include "core/status.h"

namespace planish {
namespace {

bool WriteAll(int file, absl::string_view contents) {
  while (!contents.empty()) {
    const ssize_t written = write(file, contents.data(), contents.size());
    if (written < 0 && errno != EINTR) return false;
    contents.remove_prefix(std::max<ssize_t>(written, 0));
  }
  return true;
}

absl::Status WriteInPlace(const std::string& path, absl::string_view contents) {
  const int file = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  if (file < 0) return LastFileError("write", path);
  const absl::Cleanup closer = [file] { close(file); };
  return WriteAll(file, contents) ? absl::OkStatus() : LastFileError("write", path);
}

}  // namespace

absl::Status LastFileError(absl::string_view action, const std::string& path) {
  const int error = errno;
  return {absl::ErrnoToStatusCode(error),
          absl::StrCat(path, ": can't ", action, ": ", std::generic_category().message(error))};
}

absl::Status CheckFileSize(const std::string& path, int64_t bytes) {
  return WithContext(limits::file_bytes.Check(bytes, "its size"), path);
}

absl::StatusOr<std::string> ReadFile(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return LastFileError("read", path);
  const absl::Cleanup closer = [file] { close(file); };
  struct stat info = {};
  if (fstat(file, &info) != 0) return LastFileError("read", path);
  if (S_ISCHR(info.st_mode) && isatty(file) == 0) return InvalidArgument(path, ": it is a device");

  RETURN_IF_ERROR(CheckFileSize(path, info.st_size));
  // The size is only a hint: a pipe has none. The spare byte lets a read find the end.
  std::string contents(std::max<size_t>(info.st_size + 1, 4096), '\0');
  size_t filled = 0;
  while (true) {
    if (filled == contents.size()) contents.resize(2 * filled);
    const ssize_t count = read(file, contents.data() + filled, contents.size() - filled);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return LastFileError("read", path);
    filled += std::max<ssize_t>(count, 0);
    RETURN_IF_ERROR(CheckFileSize(path, filled));
  }
  contents.resize(filled);
  return contents;
}

absl::Status WriteFile(const std::string& path, absl::string_view contents) {
  struct stat existing = {};
  const bool exists = stat(path.c_str(), &existing) == 0;
  if (exists && !S_ISREG(existing.st_mode)) return WriteInPlace(path, contents);

  // A symbolic link keeps pointing at the new contents.
  std::error_code unresolved;
  std::string target = std::filesystem::canonical(path, unresolved);
  if (unresolved) target = path;

  const std::string partial = PartialBeside(target);
  const int file = open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (file < 0) return LastFileError("write", path);
  const absl::Cleanup closer = [file] { close(file); };
  if (exists) fchmod(file, existing.st_mode & 0777);
  if (WriteAll(file, contents) && fsync(file) == 0 &&
      rename(partial.c_str(), target.c_str()) == 0) {
    return absl::OkStatus();
  }
  absl::Status error = LastFileError("write", path);
  unlink(partial.c_str());
  return error;
}

std::string PartialBeside(const std::string& path) {
  // Process ids repeat between containers, and the path's own name may leave no room for a suffix.
  std::random_device random;
  return std::filesystem::path(path).replace_filename(
      absl::StrCat(".planish-partial-", random(), "-", random()));
}

std::string ResolvePath(const std::string& path) {
  std::error_code error;
  const std::filesystem::path whole =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  return whole.has_filename() ? whole : whole.parent_path();
}

bool LiesUnder(const std::string& path, const std::string& folder) {
  const std::filesystem::path root = ResolvePath(folder.empty() ? "." : folder);
  const std::filesystem::path target = ResolvePath(path);
  return !root.empty() && path.find('\0') == std::string::npos &&
         std::ranges::mismatch(root, target).in1 == root.end();
}

bool LiesWith(const std::string& path, const std::string& file) {
  return LiesUnder(path, std::filesystem::path(file).parent_path()) ||
         LiesUnder(path, std::filesystem::path(ResolvePath(file)).parent_path());
}

}  // namespace planish
