#include "formats/losses.h"

#include <algorithm>
#include <filesystem>

#include "core/file.h"
#include "formats/io/paths.h"
#include "formats/io/text_encoding.h"
#include "formats/io/whole_folder.h"
#include "formats/planish/container.h"
#include "formats/tensorflow/checkpoint/checkpoint.h"
#include "formats/tensorflow/saved_model/manifest.h"
#include "formats/tensorflow/saved_model/parts.h"
#include "formats/tensorflow/sniff.h"

namespace planish {
namespace {

namespace fs = std::filesystem;

// A new file system comes with it.
constexpr char kFileSystemFolder[] = "lost+found";

bool IsPart(const std::string& name) { return std::ranges::count(kSavedModelParts, name) > 0; }

bool HasFormat(const fs::path& file, ModelFormat format) {
  return SniffFormat(DecodeText(StartOfFile(file)).value_or("")) == format;
}

bool HoldsSavedModel(const fs::path& folder) {
  return HasFormat(folder / kSavedModelGraph, ModelFormat::kSavedModel) ||
         HasFormat(folder / "saved_model.pbtxt", ModelFormat::kSavedModel);
}

// A model loads without what is in assets.extra, which is a fair place for an output.
bool IsInSavedModel(fs::path path) {
  for (; path.has_relative_path(); path = path.parent_path()) {
    const std::string name = path.filename();
    if (IsPart(name) && name != "assets.extra" && HoldsSavedModel(path.parent_path())) return true;
  }
  return false;
}

bool IsInCheckpoint(const fs::path& file) {
  if (file.extension() == ".meta") return HasFormat(file, ModelFormat::kMetaGraphDef);
  // A bundle's prefix stands for it, but is none of its files.
  return !IsFile(file.string() + ".index") && FindCheckpoint(file).has_value();
}

bool IsPartByThisName(const fs::path& file) { return IsInSavedModel(file) || IsInCheckpoint(file); }

}  // namespace

bool IsPartOfModel(const std::string& file) {
  // A new saved_model.pb would hide a saved_model.pbtxt.
  if (!IsFile(file) && fs::path(file).filename() != kSavedModelGraph) return false;
  // In a download cache, a model's files are links to blobs.
  std::error_code error;
  return IsPartByThisName(fs::absolute(file, error).lexically_normal()) ||
         IsPartByThisName(ResolvePath(file));
}

bool IsWholeModel(const std::string& file) {
  const std::string start = StartOfFile(file);
  return IsContainer(start) || StartsBinaryGraphDef(start);
}

std::optional<std::string> FindForeignEntry(const std::string& folder,
                                            const std::string& replacement) {
  // The top level comes first, since an unrelated folder may be vast.
  for (const std::string& name : ListFolder(folder)) {
    if (!IsPart(name) && !IsPartial(name) && name != kFileSystemFolder) return name;
  }
  const Checksums exported = ReadManifest(folder);
  for (const fs::path& entry : ListTree(folder)) {
    if (*entry.begin() == kFileSystemFolder) continue;
    const fs::path path = folder / entry;
    if (std::error_code error; fs::is_directory(fs::symlink_status(path, error))) continue;
    const auto listed = exported.find(entry);
    const bool has_copy = IsFile(replacement / entry);
    if (!IsFile(path) || (listed == exported.end() && !has_copy)) return entry;
    const absl::StatusOr<uint32_t> checksum = ChecksumOfFile(path);
    if (!checksum.ok()) return entry;
    if (listed != exported.end() && listed->second == *checksum) continue;
    if (!has_copy || ChecksumOfFile(replacement / entry) != checksum) return entry;
  }
  return std::nullopt;
}

}  // namespace planish
