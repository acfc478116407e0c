#include "runtime/exec/arena_layout.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "core/tensor.h"

namespace planish {
namespace {

// A best-fit allocator over a range that grows as needed.
class Heap {
 public:
  int64_t size() const { return size_; }

  int64_t Allocate(int64_t bytes) {
    if (const auto fit = by_size_.lower_bound({bytes, 0}); fit != by_size_.end()) {
      const auto [length, offset] = *fit;
      RemoveGap(offset);
      if (length > bytes) AddGap(offset + bytes, length - bytes);
      return offset;
    }
    const int64_t offset = AbsorbGapBefore(size_);
    size_ = offset + bytes;
    return offset;
  }

  void Free(int64_t offset, int64_t bytes) {
    int64_t end = offset + bytes;
    if (by_offset_.contains(end)) end += RemoveGap(end);
    offset = AbsorbGapBefore(offset);
    AddGap(offset, end - offset);
  }

 private:
  void AddGap(int64_t offset, int64_t length) {
    by_offset_.emplace(offset, length);
    by_size_.emplace(length, offset);
  }

  int64_t RemoveGap(int64_t offset) {
    const int64_t length = by_offset_.extract(offset).mapped();
    by_size_.erase({length, offset});
    return length;
  }

  // Removes the gap that ends at `offset` and returns its start, or `offset` if there is none.
  int64_t AbsorbGapBefore(int64_t offset) {
    const auto after = by_offset_.lower_bound(offset);
    if (after == by_offset_.begin()) return offset;
    const auto [start, length] = *std::prev(after);
    return start + length == offset ? offset - RemoveGap(start) : offset;
  }

  std::map<int64_t, int64_t> by_offset_;
  std::set<std::pair<int64_t, int64_t>> by_size_;
  int64_t size_ = 0;
};

}  // namespace

ArenaLayout LayOutArena(absl::Span<const BufferLifetime> buffers) {
  // Within a step every buffer is allocated before any is freed.
  std::vector<std::tuple<int, bool, size_t>> events;
  for (size_t i = 0; i < buffers.size(); ++i) {
    events.emplace_back(buffers[i].first_step, false, i);
    events.emplace_back(buffers[i].last_step, true, i);
  }
  std::ranges::sort(events);

  Heap heap;
  ArenaLayout layout{.offsets = std::vector<int64_t>(buffers.size())};
  for (const auto& [step, is_free, i] : events) {
    const int64_t bytes = RoundUp(buffers[i].bytes, kBufferAlignment);
    if (bytes == 0) continue;
    if (is_free) {
      heap.Free(layout.offsets[i], bytes);
    } else {
      layout.offsets[i] = heap.Allocate(bytes);
    }
  }
  layout.bytes = heap.size();
  return layout;
}

}  // namespace planish
