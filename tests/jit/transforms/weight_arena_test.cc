#include "jit/transforms/weight_arena.h"

#include <algorithm>
#include <vector>

#include "core/memory.h"
#include "gmock/gmock.h"

namespace planish::jit {
namespace {

constexpr int64_t kElements = 300'001;

TEST(WeightArena, TensorsOutliveItAndEachOther) {
  const int64_t bytes_before = LiveBufferBytes();
  const int64_t room = WeightArena::RoomFor(4 * kElements);
  std::vector<Tensor> tensors;
  {
    WeightArena arena(3 * room);
    // The last ones find no room.
    for (int i = 0; i < 8; ++i) {
      tensors.push_back(arena.Allocate(DType::kInt32, kElements).value());
      std::fill_n(tensors.back().mutable_data<int32_t>(), kElements, i);
    }
  }
  EXPECT_EQ(tensors[2].raw() - tensors[0].raw(), 2 * room);
  const int64_t bytes_of_all = LiveBufferBytes();
  tensors[1] = Tensor();
  EXPECT_EQ(LiveBufferBytes(), bytes_of_all - room);
  for (const int i : {0, 2, 3, 7})
    EXPECT_EQ(std::ranges::count(tensors[i].values<int32_t>(), i), kElements) << i;
  tensors.clear();
  EXPECT_EQ(LiveBufferBytes(), bytes_before);
}

}  // namespace
}  // namespace planish::jit
