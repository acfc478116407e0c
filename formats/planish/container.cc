#include "formats/planish/container.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <optional>

#include "absl/strings/match.h"
#include "core/huge_pages.h"
#include "core/status.h"
#include "core/weight_file.h"
#include "formats/io/binary_file.h"
#include "formats/io/crc32c.h"
#include "formats/io/message_io.h"
#include "formats/proto/container.pb.h"
#include "formats/tensorflow/graph_def/tensor_proto.h"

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

// Goes through a file from its start, and sums all that it passes.
class Cursor {
 public:
  explicit Cursor(uint64_t size) : size_(size) {}
  virtual ~Cursor() = default;

  uint64_t size() const { return size_; }
  uint64_t position() const { return position_; }
  uint32_t checksum() const { return checksum_.value(); }

  // The file must have that many more bytes.
  virtual absl::StatusOr<std::string> Read(uint64_t count) = 0;
  // The position must also be aligned.
  virtual absl::StatusOr<SharedBytes> ReadBlob(uint64_t count) = 0;

 protected:
  void Pass(absl::string_view bytes) {
    checksum_.Add(bytes);
    position_ += bytes.size();
  }

 private:
  const uint64_t size_;
  uint64_t position_ = 0;
  Checksum checksum_;
};

// Its blobs are parts of the file's bytes.
class SharingCursor : public Cursor {
 public:
  explicit SharingCursor(const SharedBytes& file) : Cursor(file.bytes.size()), file_(file) {}

  absl::StatusOr<std::string> Read(uint64_t count) override {
    return std::string(Take(count).bytes);
  }
  absl::StatusOr<SharedBytes> ReadBlob(uint64_t count) override { return Take(count); }

 private:
  SharedBytes Take(uint64_t count) {
    SharedBytes part = file_.Part(position(), count);
    Pass(part.bytes);
    return part;
  }

  const SharedBytes& file_;
};

// Its blobs lie in weight files, or else side by side in one block, which can have huge pages.
class CopyingCursor : public Cursor {
 public:
  explicit CopyingCursor(const BinaryFile& file) : Cursor(file.size()), file_(file) {}

  absl::StatusOr<std::string> Read(uint64_t count) override {
    std::string bytes(count, '\0');
    RETURN_IF_ERROR(Fill(absl::MakeSpan(bytes)));
    return bytes;
  }

  absl::StatusOr<SharedBytes> ReadBlob(uint64_t count) override {
    if (std::cmp_greater_equal(size(), kMinModelBytesForFiles)) {
      const auto fill = [&](absl::Span<char> piece) { return Fill(piece); };
      ASSIGN_OR_RETURN(const std::optional<SharedBytes> stored,
                       ReadIntoWeightFile(static_cast<int64_t>(count), fill));
      if (stored) return *stored;
    }
    // Not from AllocateBuffer: the limit on a file applies, and those on tensors don't.
    if (block_ == nullptr) block_.reset(AllocateBlock(size()), std::free);
    if (block_ == nullptr) return ResourceExhausted("out of memory for its ", size(), " bytes");
    char* const start = static_cast<char*>(block_.get()) + block_used_;
    block_used_ += Aligned(count);
    RETURN_IF_ERROR(Fill({start, count}));
    return SharedBytes{{start, count}, block_};
  }

 private:
  absl::Status Fill(absl::Span<char> bytes) {
    return file_.ReadInParts(position(), bytes, [&](absl::string_view part) { Pass(part); });
  }

  const BinaryFile& file_;
  std::shared_ptr<void> block_;
  uint64_t block_used_ = 0;
};

absl::Status Malformed() { return DataLoss("its index is malformed"); }

void Encode(const CompiledShapes& shapes, proto::ContainerIndex::Shapes& message) {
  message.set_signature(shapes.signature);
  for (const auto& [key, declared] : shapes.inputs) {
    proto::ContainerIndex::Shapes::Input& input = *message.add_inputs();
    input.set_key(key);
    input.set_dtype(static_cast<proto::DataType>(declared.type.dtype));
    EncodeShape(declared.type.shape, *input.mutable_shape());
    for (const std::string& name : declared.names) input.add_names(name);
  }
}

absl::StatusOr<CompiledShapes> Decode(const proto::ContainerIndex::Shapes& message) {
  CompiledShapes shapes{message.signature()};
  for (const proto::ContainerIndex::Shapes::Input& input : message.inputs()) {
    const absl::StatusOr<Shape> shape = DecodeShape(input.shape());
    if (!shape.ok() || input.names_size() > shape->rank()) return Malformed();
    shapes.inputs.emplace_back(input.key(),
                               DeclaredType{{static_cast<DType>(input.dtype()), *shape},
                                            {input.names().begin(), input.names().end()}});
  }
  return shapes;
}

absl::StatusOr<Header> ReadHeader(Cursor& file) {
  Header header;
  if (file.size() < sizeof header) return DataLoss("it is truncated");
  ASSIGN_OR_RETURN(const std::string bytes, file.Read(sizeof header));
  std::memcpy(&header, bytes.data(), sizeof header);
  if (header.version != kContainerVersion) {
    return Unimplemented("it is a .planish file of version ", header.version,
                         ", and this release reads version ", kContainerVersion);
  }
  if (header.file_bytes != file.size()) {
    return DataLoss(header.file_bytes > file.size() ? "it is truncated" : "it is damaged",
                    ": it has ", file.size(), " bytes, but should have ", header.file_bytes);
  }
  return header;
}

absl::StatusOr<Container> ReadContents(const Header& header, Cursor& file) {
  if (header.index_bytes > header.file_bytes - sizeof header) return Malformed();
  const uint64_t first_blob = Aligned(sizeof header + header.index_bytes);
  ASSIGN_OR_RETURN(const std::string index_bytes, file.Read(header.index_bytes));
  proto::ContainerIndex index;
  if (first_blob > header.file_bytes || !ParseBinary(index_bytes, index)) return Malformed();

  Container container{.model = std::move(*index.mutable_model())};
  const uint64_t room = header.file_bytes - first_blob;
  for (const proto::ContainerIndex::Blob& blob : index.blobs()) {
    if (blob.offset() > room || blob.size() > room - blob.offset() ||
        blob.offset() % kBufferAlignment != 0 || first_blob + blob.offset() < file.position()) {
      return Malformed();
    }
    RETURN_IF_ERROR(file.Read(first_blob + blob.offset() - file.position()).status());
    ASSIGN_OR_RETURN(container.blobs.emplace_back(), file.ReadBlob(blob.size()));
  }
  for (proto::ContainerIndex::Code& code : *index.mutable_code()) {
    container.code.push_back({code.release(), code.target(), std::move(*code.mutable_contents())});
  }
  for (const proto::ContainerIndex::Shapes& shapes : index.shapes()) {
    ASSIGN_OR_RETURN(container.shapes.emplace_back(), Decode(shapes));
  }
  return container;
}

absl::StatusOr<Container> Parse(Cursor&& file) {
  ASSIGN_OR_RETURN(const Header header, ReadHeader(file));
  absl::StatusOr<Container> container = ReadContents(header, file);
  if (!container.ok() && container.status() != Malformed()) return container;
  // Damage is the likelier cause of a malformed index, so the checksum has the first word.
  RETURN_IF_ERROR(file.Read(file.size() - file.position()).status());
  if (header.checksum != file.checksum()) return DataLoss("it is damaged: its checksum is wrong");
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
  for (const CompiledShapes& shapes : container.shapes) Encode(shapes, *index.add_shapes());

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
  return Parse(SharingCursor(file));
}

absl::StatusOr<Container> OpenContainer(const std::string& path, bool mapped) {
  if (mapped) {
    ASSIGN_OR_RETURN(const SharedBytes file, SharedBytes::Map(path));
    return WithContext(ParseContainer(file), path);
  }
  ASSIGN_OR_RETURN(const BinaryFile file, BinaryFile::Open(path));
  return WithContext(Parse(CopyingCursor(file)), path);
}

}  // namespace planish
