#include "runtime/cache/folder.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <random>
#include <system_error>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/file.h"
#include "core/shape.h"
#include "core/status.h"
#include "formats/io/paths.h"

namespace planish {
namespace {

namespace fs = std::filesystem;

constexpr size_t kKeyDigits = 64;
constexpr char kEntrySuffix[] = ".planish-graph";
constexpr char kPartialSuffix[] = ".planish-graph-partial-";

// What a killed writer leaves is ours too, and ages out as an entry does.
bool IsOurName(absl::string_view name) {
  const absl::string_view suffix = absl::ClippedSubstr(name, kKeyDigits);
  return (suffix == kEntrySuffix || absl::StartsWith(suffix, kPartialSuffix)) &&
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

// Not with the file system's own clock, which is too coarse to order uses. A folder that we may
// only read still serves.
void MarkAsUsed(const std::string& path) {
  std::error_code ignored;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
}

// Without the wait for the disk that WriteFile has: a checksum catches what a crash leaves.
std::error_code Create(const std::string& path, absl::string_view contents) {
  std::FILE* file = std::fopen(path.c_str(), "wxe");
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

std::string CacheFolder::PathOf(const std::string& key) const {
  return fs::path(path) / (key + kEntrySuffix);
}

absl::StatusOr<std::string> CacheFolder::Read(const std::string& key) const {
  const std::string file = PathOf(key);
  RETURN_IF_ERROR(CheckIsPlainOrAbsent(file));
  MarkAsUsed(file);
  return ReadFile(file);
}

absl::Status CacheFolder::Write(const std::string& key, absl::string_view contents) const {
  const int64_t bytes = RoundUp(std::ssize(contents), kBlockBytes);
  if (bytes > max_bytes) {
    RETURN_IF_ERROR(Trim(path, max_bytes));
    return ResourceExhausted(path, ": an entry of ", bytes, " bytes is over the cache's size of ",
                             max_bytes);
  }
  const std::string file = PathOf(key);
  RETURN_IF_ERROR(CheckIsPlainOrAbsent(file));
  std::error_code error;
  fs::create_directories(path, error);
  if (error) return Failure("create the folder", path, error);

  // Process ids repeat between containers.
  const std::string partial =
      fs::path(path) / absl::StrCat(key, kPartialSuffix, std::random_device()());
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
