#include "core/weight_file.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <memory>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "core/cancellation.h"
#include "core/file.h"
#include "core/limits.h"
#include "core/sampled_hash.h"
#include "core/status.h"

namespace planish {
namespace {

// A quarter of the mappings that Linux allows a process by default.
constexpr int64_t kMaxFiles = 1 << 14;
// What is left on the disk for others.
constexpr int64_t kMinFreeBytes = int64_t{1} << 30;
// A piece is still in the second-level cache when it is written.
constexpr int64_t kPieceBytes = 256 << 10;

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
  size_t hash = 0;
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
    const ssize_t count = write(file, bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    bytes.remove_prefix(count);
  }
  return true;
}

// Sampling the mapping instead would make most of its pages resident.
absl::StatusOr<size_t> HashOfSamplesIn(int file, size_t size) {
  static_assert(kMinWeightFileBytes > kHashSamples * kHashSampleBytes);
  std::array<char, kHashSampleBytes> sample = {};
  bool is_read = true;
  const size_t hash = HashOfSamples(size, [&](size_t start) {
    is_read &= pread(file, sample.data(), sample.size(), start) == std::ssize(sample);
    return absl::string_view(sample.data(), sample.size());
  });
  if (!is_read) return LastFileError("read a temporary file", TemporaryFolder());
  return hash;
}

absl::Status Fill(int file, int64_t size, PieceReader read) {
  const auto buffer = std::make_unique_for_overwrite<char[]>(std::min(kPieceBytes, size));
  for (int64_t left = size; left > 0; left -= kPieceBytes) {
    Poll();
    const absl::Span<char> piece(buffer.get(), std::min(kPieceBytes, left));
    RETURN_IF_ERROR(read(piece));
    if (!WriteAll(file, {piece.data(), piece.size()}))
      return LastFileError("write a temporary file", TemporaryFolder());
  }
  return absl::OkStatus();
}

}  // namespace

// The file lasts as long as the mapping, and needs no descriptor.
absl::StatusOr<std::optional<SharedBytes>> ReadIntoWeightFile(int64_t size, PieceReader read) {
  const char* folder = TemporaryFolder();
  if (size < kMinWeightFileBytes || !IsWithinLimits(size) || !IsDiskWithRoom(folder, size))
    return std::nullopt;
  const int file = open(folder, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0) return std::nullopt;
  const absl::Cleanup closer = [file] { close(file); };
  // The bytes can be read only once, so what may fail comes first. Reserved blocks also take a
  // quarter less time to write.
  if (posix_fallocate(file, 0, size) != 0) return std::nullopt;
  void* start = mmap(nullptr, size, PROT_READ, MAP_SHARED, file, 0);
  if (start == MAP_FAILED) return std::nullopt;
  ++live_files;
  live_bytes += size;
  const absl::string_view bytes(static_cast<const char*>(start), size);
  const std::shared_ptr<void> owner(start, Mapping{bytes});
  RETURN_IF_ERROR(Fill(file, size, read));
  ASSIGN_OR_RETURN(std::get_deleter<Mapping>(owner)->hash, HashOfSamplesIn(file, size));
  return SharedBytes{bytes, owner};
}

Tensor InWeightFile(Tensor weights) {
  if (!IsPlainData(weights.dtype()) || IsInWeightFile(weights)) return weights;
  absl::string_view rest = weights.bytes();
  const auto copy = ReadIntoWeightFile(weights.byte_size(), [&](absl::Span<char> piece) {
    rest.remove_prefix(rest.copy(piece.data(), piece.size()));
    return absl::OkStatus();
  });
  return copy.ok() && *copy ? (*copy)->AsTensor(weights.type()) : weights;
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
