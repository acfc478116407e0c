#include "core/shared_bytes.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "core/file.h"
#include "core/status.h"

namespace planish {

absl::StatusOr<SharedBytes> SharedBytes::Map(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return LastFileError("read", path);
  const absl::Cleanup closer = [file] { close(file); };
  struct stat info = {};
  if (fstat(file, &info) != 0) return LastFileError("read", path);
  RETURN_IF_ERROR(CheckFileSize(path, info.st_size));
  const size_t size = info.st_size;
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0);
  if (start == MAP_FAILED) return LastFileError("map", path);
  return SharedBytes{{static_cast<const char*>(start), size},
                     {start, [size](void* memory) { munmap(memory, size); }}};
}

absl::StatusOr<SharedBytes> SharedBytes::Copy(absl::string_view bytes) {
  ASSIGN_OR_RETURN(std::shared_ptr<std::byte> buffer, AllocateBuffer(std::ssize(bytes)));
  char* start = reinterpret_cast<char*>(buffer.get());
  std::ranges::copy(bytes, start);
  return SharedBytes{{start, bytes.size()}, std::move(buffer)};
}

}  // namespace planish
