#include "formats/saved_model.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>
#include <system_error>

#include "core/file.h"
#include "core/status.h"
#include "formats/checkpoint.h"
#include "formats/message_io.h"
#include "formats/paths.h"
#include "formats/saved_model/export_meta_graph.h"
#include "formats/saved_model/whole_folder.h"
#include "google/protobuf/arena.h"

namespace planish {
namespace {

namespace fs = std::filesystem;
using google::protobuf::Arena;

absl::Status CheckMayReplace(const std::string& folder) {
  static constexpr std::array kParts = {"assets",         "assets.extra",      "debug",
                                        "fingerprint.pb", "keras_metadata.pb", "saved_model.pb",
                                        "variables",      "saved_model.pbtxt"};
  const std::vector<std::string> names = ListFolder(folder);
  const bool has_graph =
      IsFile(fs::path(folder) / "saved_model.pb") || IsFile(fs::path(folder) / "saved_model.pbtxt");
  for (const std::string& name : names) {
    if (has_graph && std::ranges::count(kParts, name) > 0) continue;
    return FailedPrecondition(folder, ": won't replace this folder, since '", name,
                              "' in it is not part of a SavedModel");
  }
  return absl::OkStatus();
}

// Also the files that the graph does not mention, such as a tokenizer's or a server's.
absl::Status CopyAssets(const Model& model, const char* name, const fs::path& folder) {
  const fs::path from = fs::path(model.files.graph).replace_filename(name);
  if (!IsFolder(from)) return absl::OkStatus();
  std::set<std::string> entered = {ResolvePath(from)};
  std::error_code error;
  for (fs::recursive_directory_iterator
           entry(from, fs::directory_options::follow_directory_symlink, error),
       end;
       !error && entry != end; entry.increment(error)) {
    const fs::path& path = entry->path();
    RETURN_IF_ERROR(model.files.CheckAllowed(path));
    // Links to folders could multiply the copy without end.
    if (IsFolder(path) && !entered.insert(ResolvePath(path)).second) {
      return InvalidArgument(path.string(), ": links lead to this folder of assets more than once");
    }
    if (!IsFile(path)) continue;
    const fs::path to = folder / name / path.lexically_relative(from);
    fs::create_directories(to.parent_path(), error);
    if (error || !fs::copy_file(path, to, error)) break;
  }
  if (!error) return absl::OkStatus();
  return absl::UnavailableError(absl::StrCat(from.string(), ": can't copy: ", error.message()));
}

absl::Status UnpackAssets(const Model& model, const fs::path& folder) {
  for (const Asset& asset : model.assets) {
    const auto file = model.files.packed.find(asset.path);
    if (file == model.files.packed.end()) continue;
    const fs::path to =
        folder / "assets" / fs::path(asset.path).lexically_relative(AssetFolder(model.files.graph));
    if (!LiesUnder(to, folder)) return InvalidArgument(asset.path, ": it is not among the assets");
    std::error_code reported_by_writing;
    fs::create_directories(to.parent_path(), reported_by_writing);
    RETURN_IF_ERROR(WriteFile(to, *file->second));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> Serialize(const Model& model,
                                      const std::map<std::string, Tensor>& variables,
                                      const ModelSource& source) {
  Arena arena;
  auto& saved_model = *Arena::CreateMessage<proto::SavedModel>(&arena);
  saved_model.set_saved_model_schema_version(1);
  RETURN_IF_ERROR(ExportMetaGraph(model, variables, source, *saved_model.add_meta_graphs()));
  return SerializeAsBinary(saved_model);
}

}  // namespace

absl::Status WriteSavedModel(const Model& model, const std::map<std::string, Tensor>& variables,
                             const ModelSource& source, const std::string& folder) {
  RETURN_IF_ERROR(CheckMayReplace(folder));
  const absl::StatusOr<std::string> bytes = Serialize(model, variables, source);
  RETURN_IF_ERROR(WithContext(bytes.status(), folder));
  return WriteWholeFolder(folder, [&](const fs::path& partial) -> absl::Status {
    RETURN_IF_ERROR(WriteFile(partial / "saved_model.pb", *bytes));
    if (source.format == ModelFormat::kContainer) {
      RETURN_IF_ERROR(UnpackAssets(model, partial));
    } else if (!model.files.graph.empty() &&
               (source.format == ModelFormat::kSavedModel || !model.assets.empty())) {
      RETURN_IF_ERROR(CopyAssets(model, "assets", partial));
      RETURN_IF_ERROR(CopyAssets(model, "assets.extra", partial));
    }
    RETURN_IF_ERROR(MakeFolder(partial / "variables"));
    if (variables.empty()) return absl::OkStatus();
    return WriteCheckpoint(variables, partial / "variables/variables");
  });
}

}  // namespace planish
