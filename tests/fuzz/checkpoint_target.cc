// Tensor bundles and V1 checkpoints. An input is a table, and for a bundle a mark and the data.

#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_split.h"
#include "core/file.h"
#include "core/status.h"
#include "formats/io/crc32c.h"
#include "formats/io/wire.h"
#include "formats/numpy/numpy.h"
#include "formats/tensorflow/checkpoint/checkpoint.h"
#include "formats/tensorflow/checkpoint/table.h"
#include "tests/fuzz/target.h"

namespace planish::fuzz {
namespace {

constexpr char kMark[] = "<data>";
constexpr char kSamples[] = "tests/formats/models/";
constexpr size_t kFooterBytes = 48;
constexpr size_t kTrailerBytes = 5;

void SealBlock(uint64_t offset, uint64_t size, std::string& table) {
  if (offset > table.size() || size > table.size()) return;
  if (offset + size + kTrailerBytes > table.size()) return;
  table.replace(offset + size + 1, 4,
                Fixed32(Crc32c().Add(table.substr(offset, size + 1)).masked()));
}

// Makes the checksums of a table with one block of entries right, or no change would get past them.
std::string Sealed(std::string table) {
  if (table.size() < kFooterBytes) return table;
  absl::string_view footer = absl::string_view(table).substr(table.size() - kFooterBytes);
  uint64_t numbers[4];
  for (uint64_t& number : numbers) number = ConsumeVarint(footer).value_or(0);
  const auto [end_of_entries, unused, index_offset, index_size] = numbers;
  SealBlock(0, end_of_entries - kTrailerBytes, table);
  SealBlock(index_offset, index_size, table);
  return table;
}

// Those of the samples' tensors, since the keys of a V1 file are encoded.
std::vector<std::string> KnownNames() {
  std::vector<std::string> names = {"w", "b", "weights", "bias"};
  const auto tensors = ReadNumpy(absl::StrCat(kSamples, "checkpoints/tensors.npz"));
  for (const auto& [name, tensor] : tensors.value()) names.push_back(name);
  return names;
}

absl::Status Run(absl::string_view input) {
  const std::filesystem::path folder =
      std::filesystem::temp_directory_path() / absl::StrCat("planish-fuzz-", getpid());
  std::filesystem::create_directory(folder);
  const absl::Cleanup remover = [&] { std::filesystem::remove_all(folder); };
  const std::string prefix = folder / "model";
  const std::vector<std::string> parts = absl::StrSplit(input, absl::MaxSplits(kMark, 1));
  const std::string table = parts.size() > 1 ? prefix + ".index" : prefix;
  std::ofstream(table) << Sealed(parts[0]);
  if (parts.size() > 1) {
    for (const char* shard : {"00000-of-00001", "00000-of-00002", "00001-of-00002"}) {
      std::ofstream(prefix + ".data-" + shard) << parts[1];
    }
  }

  ASSIGN_OR_RETURN(const Checkpoint checkpoint, Checkpoint::Open(prefix));
  static const std::vector<std::string> known = KnownNames();
  std::vector<std::string> names = known;
  RETURN_IF_ERROR(ReadTable(table, [&](const std::string& key, absl::string_view) {
    names.push_back(key);
    return absl::OkStatus();
  }));
  for (const std::string& name : names) {
    if (!checkpoint.Contains(name)) continue;
    for (const char* slice : {"", "6 4 2,3:-"}) {
      const absl::Status status = checkpoint.Read(name, slice).status();
      if (absl::IsInternal(status)) return status;
    }
  }
  return absl::OkStatus();
}

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds = SampleFiles({"v1-00000-of-00002", "ckpt-00000-of-00001"});
  for (const auto& entry : std::filesystem::recursive_directory_iterator(kSamples)) {
    if (entry.path().extension() != ".index") continue;
    for (const char* shard : {".data-00000-of-00001", ".data-00000-of-00002"}) {
      const auto data = ReadFile(std::filesystem::path(entry).replace_extension(shard));
      if (data.ok()) seeds.push_back(ReadFile(entry.path()).value() + kMark + *data);
    }
  }
  return seeds;
}

}  // namespace

Target CheckpointTarget() { return {"checkpoint", Run, Seeds}; }

}  // namespace planish::fuzz
