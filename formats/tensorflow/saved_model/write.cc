#include "formats/tensorflow/saved_model/write.h"

#include <filesystem>
#include <set>
#include <system_error>

#include "core/file.h"
#include "core/status.h"
#include "formats/io/message_io.h"
#include "formats/io/paths.h"
#include "formats/io/whole_folder.h"
#include "formats/tensorflow/checkpoint/checkpoint.h"
#include "formats/tensorflow/saved_model/export_meta_graph.h"
#include "formats/tensorflow/saved_model/manifest.h"
#include "formats/tensorflow/saved_model/parts.h"
#include "google/protobuf/arena.h"

namespace planish {
namespace {

namespace fs = std::filesystem;
using google::protobuf::Arena;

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
    // The output may lie among the assets.
    if (IsPartial(path.filename().string())) {
      entry.disable_recursion_pending();
      continue;
    }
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

absl::Status WriteParts(const Model& model, const std::map<std::string, Tensor>& variables,
                        const ModelSource& source, const fs::path& folder) {
  ASSIGN_OR_RETURN(std::string graph, Serialize(model, variables, source));
  RETURN_IF_ERROR(UnpackAssets(model, folder));
  if (source.format != ModelFormat::kContainer && !model.files.graph.empty() &&
      (source.format == ModelFormat::kSavedModel || !model.assets.empty())) {
    RETURN_IF_ERROR(CopyAssets(model, "assets", folder));
    RETURN_IF_ERROR(CopyAssets(model, "assets.extra", folder));
  }
  RETURN_IF_ERROR(MakeFolder(folder / "variables"));
  if (!variables.empty())
    RETURN_IF_ERROR(WriteCheckpoint(variables, folder / "variables/variables"));
  RETURN_IF_ERROR(AppendManifest(folder, graph));
  return WriteFile(folder / kSavedModelGraph, graph);
}

}  // namespace

absl::Status WriteSavedModel(const Model& model, const std::map<std::string, Tensor>& variables,
                             const ModelSource& source, const std::string& folder,
                             absl::FunctionRef<absl::Status(const std::string&)> approve) {
  return WriteWholeFolder(folder, kSavedModelParts, [&](const fs::path& partial) -> absl::Status {
    RETURN_IF_ERROR(WithContext(WriteParts(model, variables, source, partial), folder));
    return approve(partial);
  });
}

}  // namespace planish
