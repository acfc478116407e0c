#include "runtime/cache/folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <random>
#include <system_error>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "core/file.h"
#include "core/shape.h"
#include "core/status.h"
#include "formats/io/paths.h"

namespace planish {
namespace {

namespace fs = std::filesystem;

constexpr size_t kKeyDigits = 64;
constexpr char kPartialMark[] = "-partial-";

const char* SuffixOf(EntryKind kind) {
  return kind == EntryKind::kGraph ? ".planish-graph" : ".planish-code";
}

// What a killed writer leaves is ours too, and ages out as an entry does.
bool IsOurName(absl::string_view name) {
  absl::string_view suffix = absl::ClippedSubstr(name, kKeyDigits);
  suffix = suffix.substr(0, suffix.find(kPartialMark));
  return (suffix == SuffixOf(EntryKind::kGraph) || suffix == SuffixOf(EntryKind::kCode)) &&
         std::ranges::all_of(name.substr(0, kKeyDigits), absl::ascii_isxdigit);
}

absl::Status Failure(absl::string_view action, const std::string& path, std::error_code error) {
  return FailedPrecondition(path, ": can't ", action, ": ", error.message());
}

// We make no links or pipes, and reading one might never end.
absl::Status CheckIsPlainOrAbsent(const std::string& path) {
  std::error_code absent;
  const fs::file_status status = fs::symlink_status(path, absent);
  if (absent || fs::is_regular_file(status)) return absl::OkStatus();
  return FailedPrecondition(path, ": it is not a plain file");
}

// Root could change the program as well. Access lists show in the group's bits.
absl::Status CheckIsTrusted(const struct stat& file, const std::string& path) {
  if (file.st_uid != geteuid() && file.st_uid != 0) {
    return FailedPrecondition(path, ": another user owns it, so it can't be trusted with code");
  }
  if ((file.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    return FailedPrecondition(path, ": others may write to it, so it can't be trusted with code");
  }
  return absl::OkStatus();
}

absl::Status CheckFolderIsTrusted(const std::string& path) {
  struct stat folder = {};
  if (stat(path.c_str(), &folder) != 0) return LastFileError("open", path);
  return CheckIsTrusted(folder, path);
}

// It judges the file that it has opened, whatever has that name by then.
absl::StatusOr<std::string> ReadTrusted(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (file < 0) return LastFileError("open", path);
  const absl::Cleanup closer = [file] { close(file); };
  struct stat status = {};
  if (fstat(file, &status) != 0) return LastFileError("read", path);
  RETURN_IF_ERROR(CheckIsTrusted(status, path));
  RETURN_IF_ERROR(CheckFileSize(path, status.st_size));
  std::string contents(status.st_size, '\0');
  ASSIGN_OR_RETURN(const size_t size, ReadInto(absl::MakeSpan(contents), file, path));
  contents.resize(size);
  return contents;
}

// Not with the file system's own clock, which is too coarse to order uses. A folder that we may
// only read still serves.
void MarkAsUsed(const std::string& path) {
  std::error_code ignored;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
}

// Whatever the umask, only its owner may write to a folder or a file of ours.
std::error_code CreateFolder(fs::path path) {
  if (!path.has_filename()) path = path.parent_path();
  std::error_code error;
  if (path.has_parent_path()) fs::create_directories(path.parent_path(), error);
  if (error || mkdir(path.c_str(), 0755) == 0) return error;
  const std::error_code refusal(errno, std::generic_category());
  return fs::is_directory(path, error) ? error : refusal;
}

// Without the wait for the disk that WriteFile has: a checksum catches what a crash leaves.
std::error_code Create(const std::string& path, absl::string_view contents) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
  std::FILE* file = descriptor < 0 ? nullptr : fdopen(descriptor, "w");
  if (file == nullptr) return {errno, std::generic_category()};
  const bool is_written = std::fwrite(contents.data(), 1, contents.size(), file) == contents.size();
  const bool is_closed = std::fclose(file) == 0;
  return {is_written && is_closed ? 0 : errno, std::generic_category()};
}

// Others may be adding and deleting too. Each trims after adding, so the last to finish sees all.
absl::Status Trim(const fs::path& folder, int64_t max_bytes) {
  struct File {
    fs::file_time_type used;
    fs::path path;
    int64_t bytes;
  };
  std::vector<File> files;
  int64_t total = 0;
  for (const std::string& name : ListFolder(folder)) {
    const fs::path path = folder / name;
    if (!IsOurName(name) || !CheckIsPlainOrAbsent(path).ok()) continue;
    std::error_code gone;
    const auto size = static_cast<int64_t>(fs::file_size(path, gone));
    if (gone) continue;
    files.push_back(
        {fs::last_write_time(path, gone), path, RoundUp(size, CacheFolder::kBlockBytes)});
    total += files.back().bytes;
  }
  std::ranges::stable_sort(files, {}, &File::used);
  absl::Status status;
  for (const File& file : files) {
    if (total <= max_bytes) break;
    std::error_code error;
    fs::remove(file.path, error);
    if (error) {
      status.Update(Failure("delete", file.path, error));
    } else {
      total -= file.bytes;
    }
  }
  return status;
}

}  // namespace

std::string CacheFolder::PathOf(const std::string& key, EntryKind kind) const {
  return fs::path(path) / (key + SuffixOf(kind));
}

absl::StatusOr<std::string> CacheFolder::Read(const std::string& key, EntryKind kind) const {
  const std::string file = PathOf(key, kind);
  RETURN_IF_ERROR(CheckIsPlainOrAbsent(file));
  MarkAsUsed(file);
  if (kind == EntryKind::kGraph) return ReadFile(file);
  RETURN_IF_ERROR(CheckFolderIsTrusted(path));
  return ReadTrusted(file);
}

absl::Status CacheFolder::Write(const std::string& key, EntryKind kind,
                                absl::string_view contents) const {
  const int64_t bytes = RoundUp(std::ssize(contents), kBlockBytes);
  if (bytes > max_bytes) {
    RETURN_IF_ERROR(Trim(path, max_bytes));
    return ResourceExhausted(path, ": an entry of ", bytes, " bytes is over the cache's size of ",
                             max_bytes);
  }
  const std::string file = PathOf(key, kind);
  RETURN_IF_ERROR(CheckIsPlainOrAbsent(file));
  std::error_code error = CreateFolder(path);
  if (error) return Failure("create the folder", path, error);
  if (kind == EntryKind::kCode) RETURN_IF_ERROR(CheckFolderIsTrusted(path));

  // Process ids repeat between containers.
  const std::string partial = absl::StrCat(file, kPartialMark, std::random_device()());
  error = Create(partial, contents);
  if (!error) {
    MarkAsUsed(partial);
    fs::rename(partial, file, error);
  }
  if (!error) return Trim(path, max_bytes);
  std::remove(partial.c_str());
  return Failure("write to the folder", path, error);
}

}  // namespace planish
