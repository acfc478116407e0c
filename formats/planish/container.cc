#include "formats/planish/container.h"

#include <algorithm>
#include <cstring>

#include "absl/strings/match.h"
#include "core/status.h"
#include "formats/io/crc32c.h"
#include "formats/io/message_io.h"
#include "formats/proto/container.pb.h"

namespace planish {
namespace {

// As PNG's, it does not survive being treated as text.
constexpr absl::string_view kMagic = "\x89PLNSH\r\n";

struct Header {
  char magic[kMagic.size()];
  uint32_t version;
  // The checksum covers all that follows it.
  uint32_t checksum;
  uint64_t file_bytes;
  uint64_t index_bytes;
};

// Takes a file in pieces.
class Checksum {
 public:
  Checksum& Add(absl::string_view piece) {
    const size_t skipped = std::min(piece.size(), uncovered_bytes_);
    uncovered_bytes_ -= skipped;
    crc_.Add(piece.substr(skipped));
    return *this;
  }
  uint32_t value() const { return crc_.masked(); }

 private:
  size_t uncovered_bytes_ = offsetof(Header, file_bytes);
  Crc32c crc_;
};

uint64_t Aligned(uint64_t offset) { return RoundUp(offset, kBufferAlignment); }

absl::StatusOr<Header> ReadHeader(absl::string_view file, const Checksum& checksum) {
  Header header;
  if (file.size() < sizeof header) return DataLoss("it is truncated");
  std::memcpy(&header, file.data(), sizeof header);
  if (header.version != kContainerVersion) {
    return Unimplemented("it is a .planish file of version ", header.version,
                         ", and this release reads version ", kContainerVersion);
  }
  if (header.file_bytes != file.size()) {
    return DataLoss(header.file_bytes > file.size() ? "it is truncated" : "it is damaged",
                    ": it has ", file.size(), " bytes, but should have ", header.file_bytes);
  }
  if (header.checksum != checksum.value()) return DataLoss("it is damaged: its checksum is wrong");
  return header;
}

absl::StatusOr<Container> Parse(const SharedBytes& file, const Checksum& checksum) {
  ASSIGN_OR_RETURN(const Header header, ReadHeader(file.bytes, checksum));
  const auto malformed = [] { return DataLoss("its index is malformed"); };
  if (header.index_bytes > header.file_bytes - sizeof header) return malformed();
  const uint64_t first_blob = Aligned(sizeof header + header.index_bytes);
  proto::ContainerIndex index;
  if (first_blob > header.file_bytes ||
      !ParseBinary(file.bytes.substr(sizeof header, header.index_bytes), index)) {
    return malformed();
  }

  Container container{.model = std::move(*index.mutable_model())};
  const uint64_t room = header.file_bytes - first_blob;
  for (const proto::ContainerIndex::Blob& blob : index.blobs()) {
    if (blob.offset() > room || blob.size() > room - blob.offset() ||
        blob.offset() % kBufferAlignment != 0) {
      return malformed();
    }
    container.blobs.push_back(file.Part(first_blob + blob.offset(), blob.size()));
  }
  for (proto::ContainerIndex::Code& code : *index.mutable_code()) {
    container.code.push_back({code.release(), code.target(), std::move(*code.mutable_contents())});
  }
  return container;
}

}  // namespace

bool IsContainer(absl::string_view start) { return absl::StartsWith(start, kMagic); }

absl::StatusOr<std::string> SerializeContainer(const Container& container) {
  proto::ContainerIndex index;
  index.set_model(container.model);
  uint64_t blob_bytes = 0;
  for (const SharedBytes& blob : container.blobs) {
    proto::ContainerIndex::Blob& entry = *index.add_blobs();
    entry.set_offset(Aligned(blob_bytes));
    entry.set_size(blob.bytes.size());
    blob_bytes = entry.offset() + entry.size();
  }
  for (const auto& [release, target, contents] : container.code) {
    proto::ContainerIndex::Code& entry = *index.add_code();
    entry.set_release(release);
    entry.set_target(target);
    entry.set_contents(contents);
  }

  std::string file(sizeof(Header), '\0');
  RETURN_IF_ERROR(AppendAsBinary(index, file));
  Header header{.version = kContainerVersion,
                .file_bytes = Aligned(file.size()) + blob_bytes,
                .index_bytes = file.size() - sizeof header};
  kMagic.copy(header.magic, kMagic.size());
  file.reserve(header.file_bytes);
  for (const SharedBytes& blob : container.blobs) {
    file.resize(Aligned(file.size()));
    file.append(blob.bytes.data(), blob.bytes.size());
  }
  file.resize(header.file_bytes);
  std::memcpy(file.data(), &header, sizeof header);
  header.checksum = Checksum().Add(file).value();
  std::memcpy(file.data(), &header, sizeof header);
  return file;
}

absl::StatusOr<Container> ParseContainer(const SharedBytes& file) {
  return Parse(file, Checksum().Add(file.bytes));
}

absl::StatusOr<Container> OpenContainer(const std::string& path, bool mapped) {
  if (mapped) {
    ASSIGN_OR_RETURN(const SharedBytes file, SharedBytes::Map(path));
    return WithContext(ParseContainer(file), path);
  }
  Checksum checksum;
  ASSIGN_OR_RETURN(const SharedBytes file,
                   SharedBytes::Read(path, [&](absl::string_view piece) { checksum.Add(piece); }));
  return WithContext(Parse(file, checksum), path);
}

}  // namespace planish
