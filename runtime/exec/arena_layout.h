// Places buffers in one block of memory, so that those not alive together share space.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/types/span.h"

namespace planish {

struct BufferLifetime {
  int64_t bytes = 0;
  // Both inclusive.
  int first_step = 0;
  int last_step = 0;
};

struct ArenaLayout {
  // One a buffer, each a multiple of kBufferAlignment.
  std::vector<int64_t> offsets;
  int64_t bytes = 0;
};

ArenaLayout LayOutArena(absl::Span<const BufferLifetime> buffers);

}  // namespace planish
