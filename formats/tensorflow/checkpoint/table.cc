#include "formats/tensorflow/checkpoint/table.h"

#include <snappy.h>

#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "core/status.h"
#include "formats/io/binary_file.h"
#include "formats/io/crc32c.h"
#include "formats/io/wire.h"

namespace planish {
namespace {

// The places of the metaindex and of the index, padding, and the magic number.
constexpr size_t kFooterBytes = 48;
// After each block: its compression and a checksum.
constexpr size_t kTrailerBytes = 5;
constexpr char kUncompressed = 0;
constexpr char kSnappy = 1;

struct BlockHandle {
  uint64_t offset;
  uint64_t size;
};

absl::Status Damaged(absl::string_view cause) { return DataLoss("it is damaged: ", cause); }

absl::StatusOr<BlockHandle> ConsumeHandle(absl::string_view& bytes, const BinaryFile& file) {
  const std::optional<uint64_t> offset = ConsumeVarint(bytes);
  const std::optional<uint64_t> size = ConsumeVarint(bytes);
  if (!offset || !size || *size > file.size() ||
      !file.CheckHolds(*offset, *size + kTrailerBytes).ok()) {
    return Damaged("a block lies outside the file");
  }
  return BlockHandle{*offset, *size};
}

absl::StatusOr<std::string> ReadBlock(const BinaryFile& file, BlockHandle handle) {
  ASSIGN_OR_RETURN(std::string block, file.Read(handle.offset, handle.size + kTrailerBytes));
  const absl::string_view stored = block;
  if (Crc32c().Add(stored.substr(0, handle.size + 1)).masked() !=
      ParseFixed32(stored.substr(handle.size + 1))) {
    return Damaged("a block fails its checksum");
  }
  const char compression = block[handle.size];
  block.resize(handle.size);
  if (compression == kUncompressed) return block;
  std::string expanded;
  // Checking first keeps a false length from being allocated.
  if (compression != kSnappy || !snappy::IsValidCompressedBuffer(block.data(), block.size()) ||
      !snappy::Uncompress(block.data(), block.size(), &expanded)) {
    return Damaged("a block can't be decompressed");
  }
  return expanded;
}

// A block is its entries, the offsets of those whose keys are stored whole, and their number.
absl::Status VisitBlock(absl::string_view block, TableVisitor visit) {
  const auto malformed = [] { return Damaged("a block is malformed"); };
  if (block.size() < 4) return malformed();
  const uint64_t tail = 4 * (uint64_t{ParseFixed32(block.substr(block.size() - 4))} + 1);
  if (tail > block.size()) return malformed();
  block.remove_suffix(tail);
  for (std::string key; !block.empty();) {
    const std::optional<uint64_t> shared = ConsumeVarint(block);
    const std::optional<uint64_t> unshared = ConsumeVarint(block);
    const std::optional<uint64_t> value_size = ConsumeVarint(block);
    if (!shared || !unshared || !value_size || *shared > key.size() || *unshared > block.size() ||
        *value_size > block.size() - *unshared) {
      return malformed();
    }
    key.resize(*shared);
    key.append(block.data(), *unshared);
    RETURN_IF_ERROR(visit(key, block.substr(*unshared, *value_size)));
    block.remove_prefix(*unshared + *value_size);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> ReadFooter(const BinaryFile& file) {
  if (file.size() >= kFooterBytes) {
    ASSIGN_OR_RETURN(std::string footer, file.Read(file.size() - kFooterBytes, kFooterBytes));
    if (absl::EndsWith(footer, kTableMagic)) return footer;
  }
  return DataLoss("not a checkpoint file, or one that is truncated");
}

absl::Status VisitTable(const BinaryFile& file, TableVisitor visit) {
  ASSIGN_OR_RETURN(const std::string footer, ReadFooter(file));
  absl::string_view handles = footer;
  RETURN_IF_ERROR(ConsumeHandle(handles, file).status());
  ASSIGN_OR_RETURN(const BlockHandle index_handle, ConsumeHandle(handles, file));
  ASSIGN_OR_RETURN(const std::string index, ReadBlock(file, index_handle));
  uint64_t end_of_previous = 0;
  return VisitBlock(index, [&](const std::string&, absl::string_view value) -> absl::Status {
    ASSIGN_OR_RETURN(const BlockHandle handle, ConsumeHandle(value, file));
    if (handle.offset < std::exchange(end_of_previous, handle.offset + handle.size)) {
      return Damaged("its blocks overlap");
    }
    ASSIGN_OR_RETURN(const std::string block, ReadBlock(file, handle));
    return VisitBlock(block, visit);
  });
}

// Appends a block in which no key borrows from the one before, and returns its encoded handle.
std::string AppendBlock(const std::map<std::string, std::string>& entries, std::string& table) {
  std::string block;
  std::string restarts = entries.empty() ? Fixed32(0) : "";
  for (const auto& [key, value] : entries) {
    restarts += Fixed32(block.size());
    for (const size_t length : {size_t{0}, key.size(), value.size()}) AppendVarint(length, block);
    absl::StrAppend(&block, key, value);
  }
  block += restarts + Fixed32(restarts.size() / 4);
  std::string handle;
  AppendVarint(table.size(), handle);
  AppendVarint(block.size(), handle);
  block += kUncompressed;
  table += block + Fixed32(Crc32c().Add(block).masked());
  return handle;
}

}  // namespace

bool IsTable(const std::string& path) {
  const absl::StatusOr<BinaryFile> file = BinaryFile::Open(path);
  return file.ok() && ReadFooter(*file).ok();
}

absl::Status ReadTable(const std::string& path, TableVisitor visit) {
  ASSIGN_OR_RETURN(const BinaryFile file, BinaryFile::Open(path));
  return WithContext(VisitTable(file, visit), path);
}

absl::Status WriteTable(const std::map<std::string, std::string>& entries,
                        const std::string& path) {
  std::string table;
  std::map<std::string, std::string> index;
  if (!entries.empty()) index[entries.rbegin()->first] = AppendBlock(entries, table);
  std::string footer = AppendBlock({}, table);
  footer += AppendBlock(index, table);
  footer.resize(kFooterBytes - kTableMagic.size());
  ASSIGN_OR_RETURN(BinaryFile file, BinaryFile::Create(path));
  RETURN_IF_ERROR(file.Append(absl::StrCat(table, footer, kTableMagic)));
  return file.Flush();
}

}  // namespace planish
