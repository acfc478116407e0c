#include "formats/tensorflow/saved_model/manifest.h"

#include <fstream>

#include "core/cancellation.h"
#include "core/file.h"
#include "core/status.h"
#include "formats/io/crc32c.h"
#include "formats/io/message_io.h"
#include "formats/io/paths.h"
#include "formats/io/whole_folder.h"
#include "formats/proto/manifest.pb.h"
#include "formats/tensorflow/saved_model/parts.h"

namespace planish {

namespace fs = std::filesystem;

absl::StatusOr<uint32_t> ChecksumOfFile(const fs::path& file) {
  std::ifstream input(file, std::ios::binary);
  std::string piece(256 << 10, '\0');
  Crc32c checksum;
  while (input) {
    Poll();
    input.read(piece.data(), std::ssize(piece));
    checksum.Add({piece.data(), static_cast<size_t>(input.gcount())});
  }
  if (!input.eof()) return LastFileError("read", file);
  return checksum.masked();
}

absl::Status AppendManifest(const fs::path& folder, std::string& graph) {
  Checksums checksums = {{kSavedModelGraph, Crc32c().Add(graph).masked()}};
  for (const fs::path& path : ListTree(folder)) {
    if (IsFolder(folder / path)) continue;
    ASSIGN_OR_RETURN(checksums[path], ChecksumOfFile(folder / path));
  }
  proto::Manifest manifest;
  for (const auto& [path, checksum] : checksums) {
    proto::Manifest::File& file = *manifest.add_files();
    file.set_path(path);
    file.set_checksum(checksum);
  }
  return AppendAsBinary(manifest, graph);
}

Checksums ReadManifest(const fs::path& folder) {
  if (!IsFile(folder / kSavedModelGraph)) return {};
  const absl::StatusOr<std::string> graph = ReadFile(folder / kSavedModelGraph);
  proto::Manifest manifest;
  if (!graph.ok() || !ParseBinary(*graph, manifest)) return {};
  manifest.DiscardUnknownFields();
  Checksums checksums;
  for (const auto& file : manifest.files()) checksums[file.path()] = file.checksum();

  const absl::string_view bytes = *graph;
  const size_t start = bytes.size() - manifest.ByteSizeLong();
  Crc32c actual = Crc32c().Add(bytes.substr(0, start));
  if (checksums[kSavedModelGraph] != actual.masked()) return {};
  checksums[kSavedModelGraph] = actual.Add(bytes.substr(start)).masked();
  return checksums;
}

}  // namespace planish
