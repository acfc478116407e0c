#include "core/shared_bytes.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "absl/cleanup/cleanup.h"
#include "core/file.h"
#include "core/huge_pages.h"
#include "core/status.h"

namespace planish {
namespace {

using Loader = absl::FunctionRef<absl::StatusOr<SharedBytes>(int file, size_t size)>;

absl::StatusOr<SharedBytes> OpenAndLoad(const std::string& path, Loader load) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return LastFileError("read", path);
  const absl::Cleanup closer = [file] { close(file); };
  struct stat info = {};
  if (fstat(file, &info) != 0) return LastFileError("read", path);
  RETURN_IF_ERROR(CheckFileSize(path, info.st_size));
  return load(file, info.st_size);
}

}  // namespace

absl::StatusOr<SharedBytes> SharedBytes::Read(const std::string& path,
                                              absl::FunctionRef<void(absl::string_view)> visit) {
  return OpenAndLoad(path, [&](int file, size_t size) -> absl::StatusOr<SharedBytes> {
    constexpr size_t kPieceBytes = 256 << 10;
    // Not from AllocateBuffer: the limit on a file applies, and those on tensors don't.
    const std::shared_ptr<std::byte> block(AllocateBlock(size), std::free);
    if (block == nullptr)
      return ResourceExhausted(path, ": out of memory for its ", size, " bytes");
    char* const start = reinterpret_cast<char*>(block.get());
    size_t filled = 0;
    while (filled < size) {
      const absl::Span<char> piece(start + filled, std::min(kPieceBytes, size - filled));
      ASSIGN_OR_RETURN(const size_t count, ReadInto(piece, file, path));
      if (count == 0) break;
      visit({piece.data(), count});
      filled += count;
    }
    return SharedBytes{{start, filled}, block};
  });
}

absl::StatusOr<SharedBytes> SharedBytes::Map(const std::string& path) {
  return OpenAndLoad(path, [&](int file, size_t size) -> absl::StatusOr<SharedBytes> {
    void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0);
    if (start == MAP_FAILED) return LastFileError("map", path);
    return SharedBytes{{static_cast<const char*>(start), size},
                       {start, [size](void* memory) { munmap(memory, size); }}};
  });
}

absl::StatusOr<SharedBytes> SharedBytes::Copy(absl::string_view bytes) {
  ASSIGN_OR_RETURN(std::shared_ptr<std::byte> buffer, AllocateBuffer(std::ssize(bytes)));
  char* start = reinterpret_cast<char*>(buffer.get());
  std::ranges::copy(bytes, start);
  return SharedBytes{{start, bytes.size()}, std::move(buffer)};
}

}  // namespace planish
