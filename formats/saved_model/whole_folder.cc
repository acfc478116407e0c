#include "formats/saved_model/whole_folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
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

fs::path TemporaryBeside(const fs::path& path) {
  static std::atomic<int> serial = 0;
  return path.parent_path() / absl::StrCat(".planish-partial-folder-", getpid(), "-", serial++);
}

// Puts the names in `folder` on the disk, as WriteFile has their contents. Not every file system
// can, so a failure is ignored.
void SyncNames(const fs::path& folder) {
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    if (entry->is_directory(error)) SyncNames(entry->path());
  }
  const int file = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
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
  const fs::path old = TemporaryBeside(target);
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
  std::error_code error;
  fs::path target = fs::weakly_canonical(fs::absolute(path, error), error);
  if (error) {
    errno = error.value();
    return LastFileError("write", path);
  }
  if (!target.has_filename()) target = target.parent_path();

  const fs::path partial = TemporaryBeside(target);
  if (mkdir(partial.c_str(), 0777) != 0) return LastFileError("write", path);
  const absl::Cleanup remover = [&] { fs::remove_all(partial, error); };
  RETURN_IF_ERROR(WithContext(fill(partial), path));
  SyncNames(partial);
  const bool is_done =
      IsFolder(target) ? Swap(partial, target) : std::rename(partial.c_str(), target.c_str()) == 0;
  return is_done ? absl::OkStatus() : LastFileError("write", path);
}

absl::Status MakeFolder(const fs::path& path) {
  return mkdir(path.c_str(), 0777) == 0 ? absl::OkStatus() : LastFileError("write", path);
}

}  // namespace planish
