#include "jit/transforms/weight_arena.h"

#include <sys/mman.h>
#include <unistd.h>

#include <memory>

#include "core/memory.h"

namespace planish::jit {
namespace {

constexpr int64_t kHugePageBytes = int64_t{2} << 20;
// A smaller tensor would waste too much of its last page.
constexpr int64_t kMinPages = 8;

}  // namespace

int64_t WeightArena::RoomFor(int64_t bytes) {
  const int64_t page = getpagesize();
  return bytes < kMinPages * page ? 0 : RoundUp(bytes, page);
}

WeightArena::WeightArena(int64_t room) {
  if (room < kHugePageBytes) return;
  const int64_t mapped = room + kHugePageBytes;
  void* memory = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return;
  const size_t misalignment = -reinterpret_cast<uintptr_t>(memory) % kHugePageBytes;
  if (misalignment > 0) munmap(memory, misalignment);
  next_ = static_cast<std::byte*>(memory) + misalignment;
  end_ = static_cast<std::byte*>(memory) + mapped;
  madvise(next_, room / kHugePageBytes * kHugePageBytes, MADV_HUGEPAGE);
}

WeightArena::~WeightArena() {
  if (next_ != end_) munmap(next_, end_ - next_);
}

std::byte* WeightArena::Take(int64_t room) {
  std::byte* start = next_;
  while (end_ - start >= room) {
    if (next_.compare_exchange_weak(start, start + room)) return start;
  }
  return nullptr;
}

absl::StatusOr<Tensor> WeightArena::Allocate(DType dtype, int64_t size) {
  const int64_t room = RoomFor(TensorType{dtype, {size}}.byte_size());
  if (room == 0 || !ReserveBytes(room).ok()) return Tensor::Allocate(dtype, {size});
  std::byte* start = Take(room);
  if (start == nullptr) {
    ReleaseBytes(room);
    return Tensor::Allocate(dtype, {size});
  }
  const auto release = [room](void* pages) {
    munmap(pages, room);
    ReleaseBytes(room);
  };
  return Tensor::Wrap(dtype, {size}, start, std::shared_ptr<void>(start, release));
}

}  // namespace planish::jit
