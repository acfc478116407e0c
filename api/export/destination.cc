#include "api/export/destination.h"

#include <filesystem>
#include <optional>
#include <system_error>

#include "core/file.h"
#include "core/status.h"
#include "formats/io/paths.h"
#include "formats/losses.h"

namespace planish {
namespace {

bool IsUnguarded(const Destination& destination) {
  return destination.overwrite || DescriptorAt(destination.path).has_value();
}

template <typename... Pieces>
absl::Status Refuse(const Destination& destination, const char* kind, const Pieces&... cause) {
  return FailedPrecondition(destination.path, ": won't replace this ", kind, ", since ", cause...,
                            "; choose another path, or use ", destination.option);
}

}  // namespace

absl::Status Destination::CheckSpares(const std::string& input) const {
  std::error_code absent;
  if (IsUnguarded(*this) || !IsFile(path) || !std::filesystem::equivalent(path, input, absent))
    return absl::OkStatus();
  return Refuse(*this, "file", "it is an input, and the output would not keep what it holds");
}

absl::Status Destination::CheckSparesPartsOfModels() const {
  if (IsUnguarded(*this) || !IsPartOfModel(path)) return absl::OkStatus();
  return Refuse(*this, "file", "it is part of a SavedModel or a checkpoint");
}

absl::Status Destination::CheckSparesModels() const {
  if (IsUnguarded(*this) || !IsWholeModel(path)) return CheckSparesPartsOfModels();
  return Refuse(*this, "file", "it is a model, and the output is not");
}

absl::Status Destination::CheckExport(const LoadedModel& loaded, ModelFormat format,
                                      bool is_whole) const {
  const std::string& graph = loaded.model.files.graph;
  const std::string& checkpoint = loaded.source.checkpoint;
  // With an initializer, a bare graph is cut down to its likely outputs.
  const bool keeps_source = is_whole && format == loaded.source.format && checkpoint.empty() &&
                            (format != ModelFormat::kGraphDef || loaded.model.setup.empty());
  if (format != ModelFormat::kSavedModel) {
    RETURN_IF_ERROR(CheckSparesPartsOfModels());
    return keeps_source ? absl::OkStatus() : CheckSpares(graph);
  }
  if (DescriptorAt(path)) return InvalidArgument(path, ": a SavedModel is a folder, not a stream");
  const auto is_replaced = [&](const std::string& file) {
    return !file.empty() && LiesUnder(file, path);
  };
  if (overwrite || keeps_source || !IsFolder(path) ||
      !(is_replaced(graph) || is_replaced(checkpoint))) {
    return absl::OkStatus();
  }
  return Refuse(*this, "folder", "it holds the original, and the output would not keep all of it");
}

absl::Status Destination::CheckFolder(const std::string& replacement) const {
  const std::optional<std::string> entry =
      overwrite ? std::nullopt : FindForeignEntry(path, replacement);
  if (!entry) return absl::OkStatus();
  return Refuse(*this, "folder", "'", *entry, "' in it is not from an earlier export");
}

}  // namespace planish
