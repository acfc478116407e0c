#include "api/edit/absorb.h"

#include <filesystem>
#include <memory>
#include <utility>

#include "core/status.h"
#include "formats/io/paths.h"
#include "graph/append_module.h"

namespace planish::edit {
namespace {

// The assets move into memory, under paths that lie among the host's.
absl::Status CopyFiles(const Model& guest, const Prefixes& prefixes, Model& host) {
  const std::filesystem::path from = AssetFolder(guest.files.graph);
  const std::filesystem::path to = AssetFolder(host.files.graph) / prefixes.stem;
  for (const Asset& asset : guest.assets) {
    ASSIGN_OR_RETURN(std::string bytes, guest.files.Read(asset.path));
    const std::string path = to / std::filesystem::path(asset.path).lexically_relative(from);
    host.files.packed[path] = std::make_shared<const std::string>(std::move(bytes));
    host.assets.push_back({prefixes.node + asset.tensor, path});
  }
  for (const std::string& folder : guest.files.allowed_folders)
    host.files.allowed_folders.push_back(folder);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> Absorb(const Model& guest, Model& host) {
  const std::string stem = FreeStem(host.module, "first");
  const Prefixes prefixes = {stem + "/", stem};
  RETURN_IF_ERROR(AppendModule(guest.module, prefixes, host.module).status());
  for (SetupRun run : guest.setup) {
    for (auto& [tensor, value] : run.feeds) tensor.insert(0, prefixes.node);
    for (std::string& target : run.targets) target.insert(0, prefixes.node);
    host.setup.push_back(std::move(run));
  }
  RETURN_IF_ERROR(CopyFiles(guest, prefixes, host));
  return prefixes.node;
}

}  // namespace planish::edit
