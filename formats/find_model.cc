#include "formats/find_model.h"

#include <filesystem>
#include <optional>
#include <utility>

#include "absl/strings/numbers.h"
#include "core/file.h"
#include "core/status.h"
#include "formats/foreign.h"
#include "formats/io/paths.h"
#include "formats/tensorflow/checkpoint/checkpoint.h"
#include "graph/model_files.h"

namespace planish {
namespace {

namespace fs = std::filesystem;

std::optional<std::string> FindSavedModel(const fs::path& folder) {
  for (const char* name : {"saved_model.pb", "saved_model.pbtxt"}) {
    if (IsFile(folder / name)) return folder / name;
  }
  return std::nullopt;
}

// TensorFlow Serving keeps each version in a folder that is named by its number.
std::optional<std::string> FindLatestVersion(const fs::path& folder) {
  std::optional<std::string> file;
  int64_t latest = -1;
  for (const std::string& name : ListFolder(folder)) {
    int64_t version = 0;
    if (!absl::SimpleAtoi(name, &version) || version <= latest) continue;
    if (std::optional<std::string> found = FindSavedModel(folder / name)) {
      file = std::move(found);
      latest = version;
    }
  }
  return file;
}

}  // namespace

absl::StatusOr<std::string> FindModelFile(const std::string& path,
                                          const std::vector<std::string>& allowed_folders) {
  if (path.empty()) return InvalidArgument("the model's path is empty");
  if (std::optional<std::string> file = FindSavedModel(path)) return *file;
  if (std::optional<std::string> file = FindLatestVersion(path)) return *file;
  if (const std::optional<std::string> prefix = FindCheckpoint(path)) {
    if (IsFolder(path) && !LiesUnder(fs::path(*prefix).parent_path(), path)) {
      const ModelFiles files{fs::path(path) / "checkpoint", allowed_folders};
      RETURN_IF_ERROR(files.CheckAllowed(*prefix + ".meta"));
    }
    if (IsFile(*prefix + ".meta")) return *prefix + ".meta";
    if (!IsFolder(path)) {
      return InvalidArgument(path, ": ", kCheckpointIsNoModel);
    }
  }
  if (!IsFolder(path)) return path;
  RETURN_IF_ERROR(CheckStateFileIn(path));
  return WithContext(ExplainFolder(path), path);
}

}  // namespace planish
