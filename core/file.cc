#include "core/file.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <random>
#include <system_error>
#include <tuple>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "core/cancellation.h"
#include "core/limits.h"
#include "core/status.h"

namespace planish {
namespace {

namespace fs = std::filesystem;

constexpr char kPartialPrefix[] = ".planish-partial-";
constexpr size_t kBytesBetweenPolls = 16 << 20;
constexpr int kMillisecondsBetweenPolls = 20;

// N, if the path is the link /proc/self/fd/N itself.
std::optional<int> DescriptorOfLink(const fs::path& path) {
  int descriptor = 0;
  std::error_code absent;
  if (!absl::SimpleAtoi(path.filename().string(), &descriptor) ||
      !fs::equivalent(path.parent_path(), "/proc/self/fd", absent)) {
    return std::nullopt;
  }
  return descriptor;
}

// Where the path's links lead, even if nothing is there yet. A descriptor's link is not followed.
fs::path FollowLinks(fs::path path) {
  constexpr int kMaxLinks = 40;
  std::error_code not_a_link;
  for (int links = 0; links < kMaxLinks && !DescriptorOfLink(path); ++links) {
    const fs::path target = fs::read_symlink(path, not_a_link);
    if (not_a_link) break;
    path = path.parent_path() / target;
  }
  return path;
}

// A socket, which some programs give their children as standard input, can't be opened again.
int OpenToRead(const std::string& path) {
  // ReadInto waits for a named pipe's writer, since a wait in here could not be cancelled.
  std::error_code absent;
  const int file =
      open(path.c_str(), O_RDONLY | O_CLOEXEC | (fs::is_fifo(path, absent) ? O_NONBLOCK : 0));
  if (file >= 0 || errno != ENXIO) return file;
  return fcntl(DescriptorAt(path).value_or(-1), F_DUPFD_CLOEXEC, 0);
}

bool HaveOneInode(const struct stat& a, const struct stat& b) {
  return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool WriteAll(int file, absl::string_view contents) {
  while (!contents.empty()) {
    const ssize_t written = write(file, contents.data(), contents.size());
    if (written >= 0) {
      contents.remove_prefix(written);
    } else if (errno == EAGAIN) {  // An inherited descriptor may be non-blocking.
      pollfd room = {.fd = file, .events = POLLOUT};
      poll(&room, 1, /*timeout=*/-1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

absl::Status WriteInPlace(const std::string& path, absl::string_view contents) {
  const int file = open(path.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC);
  if (file < 0) return LastFileError("write", path);
  const absl::Cleanup closer = [file] { close(file); };
  const bool is_written = WriteAll(file, contents) && (fsync(file) == 0 || errno == EINVAL);
  return is_written ? absl::OkStatus() : LastFileError("write", path);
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

absl::StatusOr<size_t> ReadInto(absl::Span<char> buffer, int file, const std::string& path,
                                std::optional<int64_t> offset) {
  size_t filled = 0;
  while (filled < buffer.size()) {
    Poll();
    pollfd input = {.fd = file, .events = POLLIN};
    const int ready = poll(&input, 1, kMillisecondsBetweenPolls);
    if (ready == 0 || (ready < 0 && errno == EINTR)) continue;
    const absl::Span<char> piece = buffer.subspan(filled, kBytesBetweenPolls);
    const ssize_t count = offset ? pread(file, piece.data(), piece.size(), *offset + filled)
                                 : read(file, piece.data(), piece.size());
    if (count == 0) break;
    if (count < 0 && errno != EINTR && errno != EAGAIN) return LastFileError("read", path);
    filled += std::max<ssize_t>(count, 0);
  }
  return filled;
}

absl::StatusOr<std::string> ReadFile(const std::string& path) {
  const int file = OpenToRead(path);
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
    ASSIGN_OR_RETURN(const size_t count,
                     ReadInto(absl::MakeSpan(contents).subspan(filled), file, path));
    filled += count;
    RETURN_IF_ERROR(CheckFileSize(path, filled));
    if (filled < contents.size()) break;
    contents.resize(filled + std::min(filled, kBytesBetweenPolls));
  }
  contents.resize(filled);
  return contents;
}

absl::Status WriteFile(const std::string& path, absl::string_view contents) {
  // Opening its path again would lose the descriptor's position, and with it what a log holds.
  if (const std::optional<int> descriptor = DescriptorAt(path))
    return WriteAll(*descriptor, contents) ? absl::OkStatus() : LastFileError("write", path);
  struct stat existing = {};
  const bool exists = stat(path.c_str(), &existing) == 0;
  if (exists && !S_ISREG(existing.st_mode)) return WriteInPlace(path, contents);

  // A symbolic link keeps pointing at the new contents.
  const fs::path target = FollowLinks(path);
  const std::string partial = PartialBeside(target);
  const int file =
      open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666);
  if (file < 0) return LastFileError("write", path);
  const absl::Cleanup remover = [&] {
    close(file);
    unlink(partial.c_str());
  };
  if (!WriteAll(file, contents)) return LastFileError("write", path);
  if (exists) CopyPermissions(target, partial);
  if (fsync(file) != 0) return LastFileError("write", path);
  if (rename(partial.c_str(), target.c_str()) == 0) {
    Sync(target.parent_path() / ".");
    return absl::OkStatus();
  }
  if (errno != EBUSY) return LastFileError("write", path);
  // It is a mount point, as a file that is handed to a container is.
  unlink(partial.c_str());
  return WriteInPlace(path, contents);
}

std::optional<int> DescriptorAt(const std::string& path) {
  if (const std::optional<int> descriptor = DescriptorOfLink(FollowLinks(path))) return descriptor;
  struct stat file = {};
  if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) return std::nullopt;
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat open = {};
    if (fstat(stream, &open) == 0 && HaveOneInode(open, file)) return stream;
  }
  return std::nullopt;
}

bool AreOneFile(int first, int second) {
  struct stat a = {};
  struct stat b = {};
  return fstat(first, &a) == 0 && fstat(second, &b) == 0 && HaveOneInode(a, b);
}

std::string PartialBeside(const std::string& path) {
  // Process ids repeat between containers, and the path's own name may leave no room for a suffix.
  std::random_device random;
  return fs::path(path).replace_filename(absl::StrCat(kPartialPrefix, random(), "-", random()));
}

bool IsPartial(absl::string_view name) { return absl::StartsWith(name, kPartialPrefix); }

void CopyPermissions(const std::string& from, const std::string& to) {
  struct stat old = {};
  if (stat(from.c_str(), &old) != 0) return;
  if (chown(to.c_str(), old.st_uid, old.st_gid) != 0)
    std::ignore = chown(to.c_str(), /*owner=*/-1, old.st_gid);
  std::string list(XATTR_SIZE_MAX, '\0');
  for (const char* name : {"system.posix_acl_access", "system.posix_acl_default"}) {
    const ssize_t size = getxattr(from.c_str(), name, list.data(), list.size());
    size < 0 ? removexattr(to.c_str(), name) : setxattr(to.c_str(), name, list.data(), size, 0);
  }
  chmod(to.c_str(), old.st_mode & ALLPERMS);
}

void Sync(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return;
  fsync(file);
  close(file);
}

std::string ResolvePath(const std::string& path) {
  std::error_code error;
  const fs::path whole = fs::weakly_canonical(fs::absolute(path, error), error);
  return whole.has_filename() ? whole : whole.parent_path();
}

bool LiesUnder(const std::string& path, const std::string& folder) {
  const fs::path root = ResolvePath(folder.empty() ? "." : folder);
  const fs::path target = ResolvePath(path);
  return !root.empty() && path.find('\0') == std::string::npos &&
         std::ranges::mismatch(root, target).in1 == root.end();
}

bool LiesWith(const std::string& path, const std::string& file) {
  return LiesUnder(path, fs::path(file).parent_path()) ||
         LiesUnder(path, fs::path(ResolvePath(file)).parent_path());
}

}  // namespace planish
