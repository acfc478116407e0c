#include "formats/io/binary_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "core/file.h"
#include "core/status.h"
#include "formats/io/lfs_pointer.h"

namespace planish {

BinaryFile::BinaryFile(std::string path, const char* mode)
    : path_(std::move(path)), stream_(std::fopen(path_.c_str(), mode)) {}

absl::StatusOr<BinaryFile> BinaryFile::Open(const std::string& path) {
  // Opening a pipe would wait for a writer.
  struct stat info = {};
  if (stat(path.c_str(), &info) == 0 && !S_ISREG(info.st_mode)) {
    return InvalidArgument(path, ": it is not a file");
  }
  BinaryFile file(path, "re");
  if (file.stream_ == nullptr) return file.LastError("read");
  RETURN_IF_ERROR(CheckFileSize(path, info.st_size));
  file.size_ = info.st_size;
  ASSIGN_OR_RETURN(const std::string start, file.Read(0, std::min<uint64_t>(file.size_, 64)));
  if (IsLfsPointer(start)) return InvalidArgument(path, ": ", kLfsPointerAdvice);
  return file;
}

absl::StatusOr<BinaryFile> BinaryFile::Create(const std::string& path) {
  BinaryFile file(path, "wex");
  if (file.stream_ == nullptr) return file.LastError("write");
  return file;
}

absl::Status BinaryFile::CheckHolds(uint64_t offset, uint64_t count) const {
  if (offset <= size_ && count <= size_ - offset) return absl::OkStatus();
  return DataLoss(path_, ": it is truncated: it has ", size_, " bytes, but should hold ", count,
                  " from offset ", offset);
}

absl::Status BinaryFile::ReadInto(uint64_t offset, uint64_t count, char* destination) const {
  RETURN_IF_ERROR(CheckHolds(offset, count));
  ASSIGN_OR_RETURN(const size_t filled,
                   planish::ReadInto({destination, count}, fileno(stream_.get()), path_, offset));
  if (filled < count) return DataLoss(path_, ": it shrank while it was being read");
  return absl::OkStatus();
}

absl::Status BinaryFile::ReadInParts(uint64_t offset, absl::Span<char> destination,
                                     absl::FunctionRef<void(absl::string_view)> visit) const {
  constexpr size_t kPartBytes = 256 << 10;
  for (size_t done = 0; done < destination.size(); done += kPartBytes) {
    const absl::Span<char> part = destination.subspan(done, kPartBytes);
    RETURN_IF_ERROR(ReadInto(offset + done, part.size(), part.data()));
    visit({part.data(), part.size()});
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> BinaryFile::Read(uint64_t offset, uint64_t count) const {
  RETURN_IF_ERROR(CheckHolds(offset, count));
  std::string bytes(count, '\0');
  RETURN_IF_ERROR(ReadInto(offset, count, bytes.data()));
  return bytes;
}

absl::Status BinaryFile::Append(absl::string_view bytes) {
  if (bytes.empty()) return absl::OkStatus();
  if (std::fwrite(bytes.data(), bytes.size(), 1, stream_.get()) != 1) return LastError("write");
  size_ += bytes.size();
  return absl::OkStatus();
}

absl::Status BinaryFile::Flush() {
  const bool is_done = std::fflush(stream_.get()) == 0 && fsync(fileno(stream_.get())) == 0;
  return is_done ? absl::OkStatus() : LastError("write");
}

absl::Status BinaryFile::LastError(absl::string_view action) const {
  return LastFileError(action, path_);
}

}  // namespace planish
