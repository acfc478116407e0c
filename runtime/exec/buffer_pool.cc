#include "runtime/exec/buffer_pool.h"

#include <algorithm>
#include <mutex>
#include <utility>
#include <vector>

#include "core/limits.h"
#include "core/memory.h"
#include "core/status.h"

namespace planish {
namespace {

// Smaller blocks are reused well enough by malloc.
constexpr int64_t kMinPooledBytes = 256 << 10;
constexpr int64_t kPartOfPlanBytes = 4;
// Spare room can't give way while its buffer is in use, so it stays far below the limit.
constexpr int64_t kPartOfTotalBytes = 16;
// A buffer that replaces an outgrown one is larger by this part, as sizes are likely to grow on.
constexpr int64_t kPartForGrowth = 8;

int64_t Capacity() {
  return std::min(limits::plan_bytes.value() / kPartOfPlanBytes,
                  limits::total_bytes.value() / kPartOfTotalBytes);
}

struct Block {
  std::shared_ptr<std::byte> memory;
  int64_t bytes = 0;
};

}  // namespace

class BufferPool::FreeList {
 public:
  // The smallest block within the bounds. Failing that, the largest that is too small, if any.
  Block Remove(int64_t min_bytes, int64_t max_bytes) {
    const std::lock_guard lock(mutex_);
    const auto misfit = [&](const Block& block) {
      const int rank = block.bytes > max_bytes ? 2 : (block.bytes < min_bytes ? 1 : 0);
      return std::pair(rank, std::abs(block.bytes - min_bytes));
    };
    const auto best = std::ranges::min_element(blocks_, {}, misfit);
    if (best == blocks_.end() || best->bytes > max_bytes) return {};
    Block block = std::move(*best);
    blocks_.erase(best);
    bytes_ -= block.bytes;
    return block;
  }

  void Add(Block block) {
    const std::lock_guard lock(mutex_);
    bytes_ += block.bytes;
    blocks_.insert(blocks_.begin(), std::move(block));
    ShrinkTo(Capacity());
  }

  void Clear() {
    const std::lock_guard lock(mutex_);
    ShrinkTo(0);
  }

  int64_t bytes() const {
    const std::lock_guard lock(mutex_);
    return bytes_;
  }

 private:
  void ShrinkTo(int64_t bytes) {
    for (; bytes_ > bytes; blocks_.pop_back()) bytes_ -= blocks_.back().bytes;
  }

  mutable std::mutex mutex_;
  // The most recent first.
  std::vector<Block> blocks_;
  int64_t bytes_ = 0;
};

BufferPool::BufferPool()
    : idle_(std::make_shared<FreeList>()), idle_memory_([this] { idle_->Clear(); }) {}

bool BufferPool::Serves(int64_t bytes) {
  return bytes >= kMinPooledBytes && bytes <= std::min(Capacity(), limits::tensor_bytes.value());
}

absl::StatusOr<std::shared_ptr<std::byte>> BufferPool::Take(int64_t bytes,
                                                            int64_t max_spare_bytes) {
  const int64_t max_bytes = std::min(Capacity(), bytes + std::min(max_spare_bytes, Capacity()));
  Block block = idle_->Remove(bytes, max_bytes);
  if (block.memory != nullptr && block.bytes < bytes) {
    block.memory = nullptr;
    block.bytes = std::max(bytes, std::min(max_bytes, bytes + bytes / kPartForGrowth));
    // Spare room is not worth failing for.
    block.memory = AllocateBuffer(block.bytes).value_or(nullptr);
  }
  if (block.memory == nullptr) {
    ASSIGN_OR_RETURN(block.memory, AllocateBuffer(bytes));
    block.bytes = bytes;
  }
  std::byte* const start = block.memory.get();
  return std::shared_ptr<std::byte>(
      start, [block = std::move(block), pool = std::weak_ptr(idle_)](std::byte* /*start*/) mutable {
        if (const std::shared_ptr<FreeList> idle = pool.lock()) idle->Add(std::move(block));
      });
}

int64_t BufferPool::idle_bytes() const { return idle_->bytes(); }

}  // namespace planish
