#include "formats/io/whole_folder.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "core/file.h"
#include "core/status.h"
#include "formats/io/paths.h"

namespace planish {
namespace {

namespace fs = std::filesystem;

using Parts = absl::Span<const char* const>;
using Move = std::pair<fs::path, fs::path>;

bool Rename(const fs::path& from, const fs::path& to) {
  return std::rename(from.c_str(), to.c_str()) == 0;
}

// Makes all the moves or none. On failure sets errno.
bool RenameAll(absl::Span<const Move> moves) {
  size_t done = 0;
  while (done < moves.size() && Rename(moves[done].first, moves[done].second)) ++done;
  if (done == moves.size()) return true;
  const int error = errno;
  while (done-- > 0) Rename(moves[done].second, moves[done].first);
  errno = error;
  return false;
}

// Leaves what was at `target` at `partial`. On failure sets errno.
bool SwapFolders(const fs::path& partial, const fs::path& target) {
  if (renameat2(AT_FDCWD, partial.c_str(), AT_FDCWD, target.c_str(), RENAME_EXCHANGE) == 0) {
    return true;
  }
  // A network file system can't do that in one step.
  const fs::path old = PartialBeside(target);
  return RenameAll({{target, old}, {partial, target}, {old, partial}});
}

// Swaps the two folders' contents entry by entry.
bool SwapParts(const fs::path& partial, const fs::path& target, Parts parts) {
  const auto exists = [](const fs::path& path) {
    std::error_code absent;
    return fs::exists(fs::symlink_status(path, absent));
  };
  std::vector<Move> moves;
  for (const char* name : parts) {
    if (exists(target / name)) moves.emplace_back(target / name, PartialBeside(partial / name));
  }
  for (auto name = parts.rbegin(); name != parts.rend(); ++name) {
    if (exists(partial / *name)) moves.emplace_back(partial / *name, target / *name);
  }
  return RenameAll(moves);
}

// Other entries would go with the folder, and a shell in it would be left in the old one.
bool MayBeSwapped(const fs::path& folder, Parts parts) {
  const auto is_replaced = [&](const std::string& name) {
    return IsPartial(name) || std::ranges::count(parts, name) > 0;
  };
  return std::ranges::all_of(ListFolder(folder), is_replaced) && !LiesUnder(".", folder);
}

}  // namespace

absl::Status WriteWholeFolder(const std::string& path, Parts parts,
                              absl::FunctionRef<absl::Status(const fs::path&)> fill) {
  // A symbolic link keeps pointing at the new contents.
  const fs::path target = ResolvePath(path);
  if (target.empty()) return InvalidArgument(path, ": can't write: the path can't be followed");

  const bool replaces = IsFolder(target);
  const fs::path beside = PartialBeside(target);
  fs::path partial = replaces ? target / beside.filename() : beside;
  if (mkdir(partial.c_str(), 0777) != 0) return LastFileError("write", path);
  if (replaces) CopyPermissions(target, partial);
  // It can't move out of a mount point, or into a parent that is read-only.
  if (replaces && MayBeSwapped(target, parts) && Rename(partial, beside)) partial = beside;
  const absl::Cleanup remover = [&] {
    std::error_code ignored;
    fs::remove_all(partial, ignored);
  };

  RETURN_IF_ERROR(fill(partial));
  for (const fs::path& entry : ListTree(partial)) {
    CopyPermissions(target / entry, partial / entry);
    Sync(partial / entry);
  }
  Sync(partial);
  const bool is_done = !replaces           ? Rename(partial, target)
                       : partial == beside ? SwapFolders(partial, target)
                                           : SwapParts(partial, target, parts);
  if (!is_done) return LastFileError("write", path);
  Sync(partial.parent_path());
  return absl::OkStatus();
}

absl::Status MakeFolder(const fs::path& path) {
  return mkdir(path.c_str(), 0777) == 0 ? absl::OkStatus() : LastFileError("write", path);
}

std::vector<fs::path> ListTree(const fs::path& folder) {
  std::vector<fs::path> paths;
  for (const std::string& name : ListFolder(folder)) {
    if (IsPartial(name)) continue;
    paths.emplace_back(name);
    if (std::error_code absent; fs::is_symlink(folder / name, absent)) continue;
    for (const fs::path& inner : ListTree(folder / name)) paths.push_back(name / inner);
  }
  return paths;
}

}  // namespace planish
