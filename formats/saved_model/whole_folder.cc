#include "formats/saved_model/whole_folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "core/file.h"
#include "core/status.h"
#include "formats/paths.h"

namespace planish {
namespace {

namespace fs = std::filesystem;

// Puts all under `path` on the disk. Not every file system can for a folder, so a failure is
// ignored.
void Sync(const fs::path& path) {
  std::error_code error;
  for (fs::directory_iterator entry(path, error), end; entry != end; entry.increment(error)) {
    Sync(entry->path());
  }
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return;
  fsync(file);
  close(file);
}

// Leaves what was at `target` at `partial`. On failure sets errno.
bool Swap(const fs::path& partial, const fs::path& target) {
  if (renameat2(AT_FDCWD, partial.c_str(), AT_FDCWD, target.c_str(), RENAME_EXCHANGE) == 0) {
    return true;
  }
  // A network file system can't do that in one step.
  const fs::path old = PartialBeside(target);
  if (std::rename(target.c_str(), old.c_str()) != 0) return false;
  const bool is_replaced = std::rename(partial.c_str(), target.c_str()) == 0;
  const int error = errno;
  std::rename(old.c_str(), (is_replaced ? partial : target).c_str());
  errno = error;
  return is_replaced;
}

}  // namespace

absl::Status WriteWholeFolder(const std::string& path,
                              absl::FunctionRef<absl::Status(const fs::path&)> fill) {
  // A symbolic link keeps pointing at the new contents.
  const fs::path target = ResolvePath(path);
  if (target.empty()) return InvalidArgument(path, ": can't write: the path can't be followed");

  const fs::path partial = PartialBeside(target);
  if (mkdir(partial.c_str(), 0777) != 0) return LastFileError("write", path);
  const absl::Cleanup remover = [&] {
    std::error_code ignored;
    fs::remove_all(partial, ignored);
  };
  RETURN_IF_ERROR(WithContext(fill(partial), path));
  Sync(partial);
  const bool is_done =
      IsFolder(target) ? Swap(partial, target) : std::rename(partial.c_str(), target.c_str()) == 0;
  return is_done ? absl::OkStatus() : LastFileError("write", path);
}

absl::Status MakeFolder(const fs::path& path) {
  return mkdir(path.c_str(), 0777) == 0 ? absl::OkStatus() : LastFileError("write", path);
}

}  // namespace planish
