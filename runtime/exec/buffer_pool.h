// Large buffers that a session's plans take turns with. A fresh one would fault in every page.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "core/idle_memory.h"

namespace planish {

// It keeps the most recent buffers that fit its part of limits::plan_bytes. Thread-safe.
class BufferPool {
 public:
  BufferPool();

  // Whether a buffer of this size is worth keeping, and there can be room for it.
  static bool Serves(int64_t bytes);

  // Uninitialized memory, with up to `max_spare_bytes` more than was asked for. It comes back when
  // its last owner goes, which may be after the pool has.
  absl::StatusOr<std::shared_ptr<std::byte>> Take(int64_t bytes, int64_t max_spare_bytes);

  int64_t idle_bytes() const;

 private:
  class FreeList;

  const std::shared_ptr<FreeList> idle_;
  const IdleMemory idle_memory_;
};

}  // namespace planish
