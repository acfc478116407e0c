#include "graph/node_pool.h"

#include <algorithm>
#include <cstdlib>
#include <new>
#include <utility>

#include "core/huge_pages.h"

namespace planish {
namespace {

// So that AddressSanitizer sees the use of an erased node. Poisoning a pool's block would not do,
// since LLVM needs that turned off.
constexpr bool kBypassesPool = __has_feature(address_sanitizer);

}  // namespace

void* NodePool::Take(size_t bytes) {
  if (kBypassesPool) return ::operator new(bytes);
  if (!free_.empty()) {
    void* const block = free_.back();
    free_.pop_back();
    return block;
  }
  if (left_ == 0) {
    // Small for long, since a model may have 100,000 functions, and in the end whole huge pages.
    constexpr size_t kMaxDoublings = 13;
    constexpr size_t kChunksOfOneSize = 4;
    left_ = size_t{4} << std::min(chunks_.size() / kChunksOfOneSize, kMaxDoublings);
    // Not by AllocateBuffer, since nodes don't count as tensors.
    std::shared_ptr<std::byte> chunk(AllocateBlock(left_ * bytes), std::free);
    if (chunk == nullptr) throw std::bad_alloc();
    next_ = chunks_.emplace_back(std::move(chunk)).get();
  }
  --left_;
  return std::exchange(next_, next_ + bytes);
}

void NodePool::Return(void* block, size_t bytes) {
  if (kBypassesPool) {
    ::operator delete(block, bytes);
  } else {
    free_.push_back(block);
  }
}

}  // namespace planish
