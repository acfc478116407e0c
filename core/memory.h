// Where tensors, arenas and packed weights get their memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"

namespace planish {

inline constexpr size_t kBufferAlignment = 64;

// Uninitialized memory aligned to kBufferAlignment, or an error if there is not enough.
absl::StatusOr<std::shared_ptr<std::byte>> AllocateBuffer(int64_t bytes);

// Counts memory that is allocated elsewhere against the same limits, unless it would not fit.
absl::Status ReserveBytes(int64_t bytes);
void ReleaseBytes(int64_t bytes);

// The bytes of all buffers in the process.
int64_t LiveBufferBytes();
// The most that there has been since the last call.
int64_t TakePeakBufferBytes();

}  // namespace planish
