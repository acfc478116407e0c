#include "core/weight_file.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <memory>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "core/cancellation.h"
#include "core/limits.h"
#include "core/sampled_hash.h"

namespace planish {
namespace {

constexpr int64_t kMinFileBytes = 32 << 10;
// A quarter of the mappings that Linux allows a process by default.
constexpr int64_t kMaxFiles = 1 << 14;
// What is left on the disk for others.
constexpr int64_t kMinFreeBytes = int64_t{1} << 30;
constexpr size_t kBytesBetweenPolls = 8 << 20;

std::atomic<int64_t> live_files = 0;
std::atomic<int64_t> live_bytes = 0;

// The deleter of a tensor in a file.
struct Mapping {
  void operator()(void* start) const {
    munmap(start, bytes.size());
    --live_files;
    live_bytes -= std::ssize(bytes);
  }

  absl::string_view bytes;
  size_t hash;
};

const Mapping* MappingOf(const Tensor& tensor) { return std::get_deleter<Mapping>(tensor.owner()); }

bool IsWithinLimits(int64_t bytes) {
  // Writing past the process's own limit would raise a signal.
  rlimit file_size = {};
  return getrlimit(RLIMIT_FSIZE, &file_size) == 0 &&
         std::cmp_less_equal(bytes, file_size.rlim_cur) && live_files < kMaxFiles &&
         live_bytes + bytes <= limits::temporary_bytes.value();
}

// /tmp is often in memory.
const char* TemporaryFolder() {
  const char* folder = secure_getenv("TMPDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/var/tmp";
}

bool IsDiskWithRoom(const char* folder, int64_t bytes) {
  struct statfs disk = {};
  if (statfs(folder, &disk) != 0) return false;
  return disk.f_type != TMPFS_MAGIC && disk.f_type != RAMFS_MAGIC &&
         std::cmp_greater_equal(disk.f_bavail * disk.f_frsize, bytes + kMinFreeBytes);
}

bool WriteAll(int file, absl::string_view bytes) {
  while (!bytes.empty()) {
    Poll();
    const ssize_t count = write(file, bytes.data(), std::min(bytes.size(), kBytesBetweenPolls));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    bytes.remove_prefix(count);
  }
  return true;
}

// Null if any step fails. The file lasts as long as the mapping, and needs no descriptor.
std::shared_ptr<void> MapCopy(absl::string_view bytes) {
  const char* folder = TemporaryFolder();
  if (!IsWithinLimits(std::ssize(bytes)) || !IsDiskWithRoom(folder, std::ssize(bytes)))
    return nullptr;
  const int file = open(folder, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0) return nullptr;
  const absl::Cleanup closer = [file] { close(file); };
  if (!WriteAll(file, bytes)) return nullptr;
  void* start = mmap(nullptr, bytes.size(), PROT_READ, MAP_PRIVATE, file, 0);
  if (start == MAP_FAILED) return nullptr;
  ++live_files;
  live_bytes += std::ssize(bytes);
  return {start, Mapping{{static_cast<const char*>(start), bytes.size()}, HashOfSamples(bytes)}};
}

}  // namespace

Tensor InWeightFile(Tensor weights) {
  if (!IsPlainData(weights.dtype()) || weights.byte_size() < kMinFileBytes ||
      IsInWeightFile(weights)) {
    return weights;
  }
  const std::shared_ptr<void> copy = MapCopy(weights.bytes());
  if (copy == nullptr) return weights;
  return Tensor::Wrap(weights.dtype(), weights.shape(), copy.get(), copy);
}

bool IsInWeightFile(const Tensor& tensor) { return MappingOf(tensor) != nullptr; }

void DropPages(const Tensor& tensor) {
  if (const Mapping* mapping = MappingOf(tensor))
    madvise(const_cast<char*>(mapping->bytes.data()), mapping->bytes.size(), MADV_DONTNEED);
}

std::optional<size_t> HashOfWeightFile(const Tensor& tensor) {
  const Mapping* mapping = MappingOf(tensor);
  if (mapping == nullptr || std::ssize(mapping->bytes) != tensor.byte_size()) return std::nullopt;
  return mapping->hash;
}

}  // namespace planish
