#include "core/memory.h"

#include <sys/sysinfo.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "core/host/cgroup.h"
#include "core/huge_pages.h"
#include "core/idle_memory.h"
#include "core/limits.h"
#include "core/shape.h"
#include "core/status.h"

namespace planish {
namespace {

constexpr int64_t kSmallBytes = 4096;

std::atomic<int64_t> live_bytes = 0;
std::atomic<int64_t> peak_bytes = 0;

void Count(int64_t bytes) {
  const int64_t live = live_bytes.fetch_add(bytes, std::memory_order_relaxed) + bytes;
  if (live > peak_bytes.load(std::memory_order_relaxed)) {
    peak_bytes.store(live, std::memory_order_relaxed);
  }
}

// Memory and swap, or the cgroup's share.
int64_t MachineBytes() {
  struct sysinfo machine = {};
  if (sysinfo(&machine) != 0) return INT64_MAX;
  const auto bytes = (machine.totalram + machine.totalswap) * machine.mem_unit;
  return std::min(static_cast<int64_t>(bytes), HostCgroupLimits().memory_bytes);
}

template <typename T>
struct CountingAllocator {
  using value_type = T;

  CountingAllocator() = default;
  template <typename Other>
  explicit CountingAllocator(const CountingAllocator<Other>& /*other*/) {}

  T* allocate(size_t count) {
    T* memory = std::allocator<T>().allocate(count);
    Count(static_cast<int64_t>(count * sizeof(T)));
    return memory;
  }
  void deallocate(T* memory, size_t count) {
    Count(-static_cast<int64_t>(count * sizeof(T)));
    std::allocator<T>().deallocate(memory, count);
  }
  bool operator==(const CountingAllocator&) const = default;
};

// A loop makes several small tensors an iteration. One plain allocation for a buffer and its
// reference count costs a fraction of an aligned one and a second.
std::shared_ptr<std::byte> AllocateSmall(int64_t bytes) {
  auto block = std::allocate_shared_for_overwrite<std::byte[]>(CountingAllocator<std::byte>(),
                                                               bytes + kBufferAlignment - 1);
  std::byte* aligned = block.get() + (-reinterpret_cast<uintptr_t>(block.get()) % kBufferAlignment);
  return {std::move(block), aligned};
}

absl::Status CheckLimitsWith(int64_t bytes) {
  const int64_t total = live_bytes.load(std::memory_order_relaxed) + bytes;
  RETURN_IF_ERROR(limits::total_bytes.Check(total, "the memory of all tensors"));
  // The system would grant more than it has, and then kill the process for using it.
  static const int64_t machine_bytes = MachineBytes();
  if (total <= machine_bytes) return absl::OkStatus();
  return ResourceExhausted("out of memory allocating ", bytes, " bytes: the machine has ",
                           machine_bytes, " for all tensors");
}

absl::Status CheckRoomFor(int64_t bytes) {
  if (CheckLimitsWith(bytes).ok()) return absl::OkStatus();
  IdleMemory::ReleaseAll();
  return CheckLimitsWith(bytes);
}

}  // namespace

absl::StatusOr<std::shared_ptr<std::byte>> AllocateBuffer(int64_t bytes) {
  RETURN_IF_ERROR(limits::tensor_bytes.Check(bytes, "the size in bytes"));
  RETURN_IF_ERROR(CheckRoomFor(bytes));
  const int64_t rounded = RoundUp(std::max<int64_t>(bytes, 1), kBufferAlignment);
  if (rounded <= kSmallBytes) return AllocateSmall(rounded);
  std::byte* memory = AllocateBlock(rounded);
  if (memory == nullptr) {
    IdleMemory::ReleaseAll();
    memory = AllocateBlock(rounded);
  }
  if (memory == nullptr) return ResourceExhausted("out of memory allocating ", bytes, " bytes");
  Count(rounded);
  return std::shared_ptr<std::byte>(memory, [rounded](std::byte* buffer) {
    Count(-rounded);
    std::free(buffer);
  });
}

absl::Status ReserveBytes(int64_t bytes) {
  RETURN_IF_ERROR(CheckRoomFor(bytes));
  Count(bytes);
  return absl::OkStatus();
}

void ReleaseBytes(int64_t bytes) { Count(-bytes); }

int64_t LiveBufferBytes() { return live_bytes; }

int64_t TakePeakBufferBytes() { return peak_bytes.exchange(live_bytes); }

}  // namespace planish
