#include "ops/table/model_files.h"

#include <memory>

namespace planish {
namespace {

struct AllowedFiles : Object {
  static constexpr absl::string_view kKind = kModelFilesKind;
  absl::string_view kind() const override { return kKind; }

  ModelFiles files;
};

}  // namespace

void AllowModelFiles(const ModelFiles& files, ResourceTable& resources) {
  auto allowed = std::make_shared<AllowedFiles>();
  allowed->files = files;
  resources.FindOrCreate(AllowedFiles::kKind, [&] { return allowed; });
}

absl::StatusOr<std::string> ReadModelFile(const ResourceTable* resources, const std::string& path) {
  const auto allowed = std::dynamic_pointer_cast<AllowedFiles>(
      resources != nullptr ? resources->Find(AllowedFiles::kKind) : nullptr);
  return allowed != nullptr ? allowed->files.Read(path) : ModelFiles().Read(path);
}

}  // namespace planish
