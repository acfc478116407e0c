#include "formats/tensorflow/checkpoint/checkpoint.h"

#include <algorithm>
#include <filesystem>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "core/file.h"
#include "core/status.h"
#include "core/weight_file.h"
#include "formats/io/message_io.h"
#include "formats/io/paths.h"
#include "formats/io/text_encoding.h"
#include "formats/proto/checkpoint.pb.h"
#include "formats/tensorflow/checkpoint/bundle.h"
#include "formats/tensorflow/checkpoint/table.h"
#include "formats/tensorflow/checkpoint/v1.h"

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

// Where the path that a state file spells leads, now that the file lies in `folder`.
fs::path Relocate(const fs::path& spelled, const fs::path& folder) {
  if (spelled.is_relative() && IsFolder((folder / spelled).replace_filename(".")))
    return folder / spelled;
  // It may start at the root of the machine that did the training, or in that one's current folder.
  std::error_code unknown;
  const fs::path own_name = fs::canonical(folder / ".", unknown).filename();
  fs::path found = spelled.is_absolute() ? spelled.filename() : spelled;
  fs::path tail = spelled.filename();
  for (fs::path head = spelled.parent_path(); head.has_filename(); head = head.parent_path()) {
    if (head.filename() == own_name) return folder / tail;
    tail = head.filename() / tail;
    if (IsFolder(folder / tail.parent_path())) found = tail;
  }
  return folder / found;
}

std::string WithoutDigits(std::string name) {
  std::erase_if(name, absl::ascii_isdigit);
  return name;
}

// A Saver appends "-STEP" to a name. A program that formats its own names may put it anywhere.
bool HasStepNumber(const std::string& name, const std::string& latest) {
  if (latest.starts_with(name + "-")) return false;
  const size_t last = name.find_last_not_of("0123456789");
  const bool ends_in_step =
      last != std::string::npos && last + 1 < name.size() && name[last] == '-';
  return ends_in_step ||
         (name != WithoutDigits(name) && WithoutDigits(name) == WithoutDigits(latest));
}

absl::StatusOr<proto::CheckpointState> ReadState(const fs::path& state_file) {
  ASSIGN_OR_RETURN(std::string bytes, ReadFile(state_file));
  ASSIGN_OR_RETURN(bytes, WithContext(DecodeText(std::move(bytes)), state_file.string()));
  proto::CheckpointState state;
  RETURN_IF_ERROR(WithContext(ParseMessage(bytes, state), state_file.string()));
  return state;
}

std::optional<std::string> FindLatest(const fs::path& state_file) {
  if (!IsFile(state_file)) return std::nullopt;
  const absl::StatusOr<proto::CheckpointState> state = ReadState(state_file);
  if (!state.ok()) return std::nullopt;
  std::string latest = state->model_checkpoint_path();
  std::ranges::replace(latest, '\\', '/');
  // What follows a Windows drive or a URL's scheme is an absolute path.
  if (const size_t colon = latest.find(":/"); colon != std::string::npos)
    latest.erase(0, colon + 1);
  // V1 shards are named by a pattern.
  const fs::path spelled = fs::path(latest.substr(0, latest.find("-?"))).lexically_normal();
  return FindByPrefix(Relocate(spelled, state_file.parent_path()));
}

}  // namespace

std::optional<std::string> FindCheckpoint(const std::string& path) {
  if (std::optional<std::string> prefix = FindByPrefix(path)) return prefix;
  if (IsFolder(path)) return FindLatest(fs::path(path) / "checkpoint");
  return fs::path(path).filename() == "checkpoint" ? FindLatest(path) : std::nullopt;
}

absl::Status CheckStateFileIn(const std::string& folder) {
  const fs::path state_file = fs::path(folder) / "checkpoint";
  return IsFile(state_file) ? ReadState(state_file).status() : absl::OkStatus();
}

absl::StatusOr<std::string> FindCheckpointOfGraph(const std::string& file) {
  if (std::optional<std::string> own = FindByPrefix(file)) return *own;
  RETURN_IF_ERROR(CheckStateFileIn(fs::path(file).parent_path()));
  const std::optional<std::string> latest =
      FindLatest(fs::path(file).replace_filename("checkpoint"));
  if (!latest) return "";
  if (!HasStepNumber(fs::path(file).stem(), fs::path(*latest).filename())) return *latest;
  return NotFound(file, ": the checkpoint of this step is missing; to use another, such as ",
                  *latest, ", name it as the checkpoint");
}

absl::StatusOr<Checkpoint> Checkpoint::Open(const std::string& prefix) {
  auto tensors = std::make_shared<StoredTensors>();
  const std::vector<std::string> v1_files =
      IsFile(prefix + ".index") ? std::vector<std::string>() : V1Files(prefix);
  if (v1_files.empty()) RETURN_IF_ERROR(ReadBundleIndex(prefix, *tensors));
  for (const std::string& file : v1_files) RETURN_IF_ERROR(ReadV1Checkpoint(file, *tensors));
  int64_t bytes = 0;
  for (const auto& [name, tensor] : tensors->by_name)
    bytes += std::min(tensor.type.byte_size(), kMinModelBytesForFiles);
  if (bytes >= kMinModelBytesForFiles) tensors->residence = Residence::kWeightFile;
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
  absl::StatusOr<Tensor> tensor = entry->second.Read(shape_and_slice, tensors_->residence);
  RETURN_IF_ERROR(WithContext(tensor.status(), "tensor '", name, "'"));
  // Those that had to be assembled or parsed go there too.
  return tensors_->residence == Residence::kWeightFile ? InWeightFile(*std::move(tensor)) : tensor;
}

}  // namespace planish
