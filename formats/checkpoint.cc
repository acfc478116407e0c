#include "formats/checkpoint.h"

#include <filesystem>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "core/file.h"
#include "core/status.h"
#include "formats/checkpoint/bundle.h"
#include "formats/checkpoint/table.h"
#include "formats/checkpoint/v1.h"
#include "formats/message_io.h"
#include "formats/paths.h"
#include "formats/proto/checkpoint.pb.h"
#include "formats/unicode.h"

namespace planish {
namespace {

namespace fs = std::filesystem;

// The shards are named "PREFIX-00000-of-00002", unless there is just the one file "PREFIX".
std::vector<std::string> V1Files(const fs::path& prefix) {
  if (IsTable(prefix)) return {prefix};
  const std::string start = prefix.filename().string() + "-00000-of-";
  for (const std::string& name : ListFolder(prefix.parent_path())) {
    absl::string_view rest = name;
    uint32_t count = 0;
    if (!absl::ConsumePrefix(&rest, start) || rest.size() != 5 || !absl::SimpleAtoi(rest, &count)) {
      continue;
    }
    std::vector<std::string> files(count, prefix.string());
    for (uint32_t i = 0; i < count; ++i) files[i] += ShardSuffix(i, count);
    return files;
  }
  return {};
}

std::optional<std::string> FindByPrefix(const std::string& path) {
  absl::string_view stem = path;
  if (!absl::ConsumeSuffix(&stem, ".index") && !absl::ConsumeSuffix(&stem, ".meta") &&
      absl::StrContains(fs::path(path).filename().string(), "-00000-of-")) {
    stem = absl::StripSuffix(stem.substr(0, stem.rfind("-00000-of-")), ".data");
  }
  for (const std::string& prefix : {std::string(stem), path}) {
    if (IsFile(prefix + ".index") || !V1Files(prefix).empty()) return prefix;
  }
  return std::nullopt;
}

std::optional<std::string> FindLatest(const fs::path& state_file) {
  if (!IsFile(state_file)) return std::nullopt;
  const absl::StatusOr<std::string> text = ReadFile(state_file);
  proto::CheckpointState state;
  if (!text.ok() || !ParseMessage(NormalizeEncoding(*text), state).ok()) return std::nullopt;
  // The folder that it names is often one on the machine that did the training. V1 shards are
  // named by a pattern.
  const std::string& latest = state.model_checkpoint_path();
  const std::string name = latest.substr(latest.find_last_of("/\\") + 1);
  return FindByPrefix(state_file.parent_path() / name.substr(0, name.find("-?")));
}

}  // namespace

std::optional<std::string> FindCheckpoint(const std::string& path) {
  if (std::optional<std::string> prefix = FindByPrefix(path)) return prefix;
  if (IsFolder(path)) return FindLatest(fs::path(path) / "checkpoint");
  return fs::path(path).filename() == "checkpoint" ? FindLatest(path) : std::nullopt;
}

absl::StatusOr<Checkpoint> Checkpoint::Open(const std::string& prefix) {
  auto tensors = std::make_shared<StoredTensors>();
  const std::vector<std::string> v1_files =
      IsFile(prefix + ".index") ? std::vector<std::string>() : V1Files(prefix);
  if (v1_files.empty()) RETURN_IF_ERROR(ReadBundleIndex(prefix, *tensors));
  for (const std::string& file : v1_files) RETURN_IF_ERROR(ReadV1Checkpoint(file, *tensors));
  Checkpoint checkpoint;
  checkpoint.prefix_ = prefix;
  checkpoint.tensors_ = std::move(tensors);
  return checkpoint;
}

bool Checkpoint::Contains(const std::string& name) const {
  return tensors_->by_name.contains(name);
}

absl::StatusOr<Tensor> Checkpoint::Read(const std::string& name,
                                        const std::string& shape_and_slice) const {
  const auto entry = tensors_->by_name.find(name);
  if (entry == tensors_->by_name.end()) {
    return NotFound("checkpoint ", prefix_, " has no tensor '", name, "'");
  }
  absl::StatusOr<Tensor> tensor = entry->second.Read(shape_and_slice);
  RETURN_IF_ERROR(WithContext(tensor.status(), "tensor '", name, "'"));
  return tensor;
}

}  // namespace planish
