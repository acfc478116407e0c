// Memory for weights that are packed together.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "absl/status/statusor.h"
#include "core/tensor.h"

namespace planish::jit {

// Most weights are smaller than a huge page, and faulting in small pages takes five times as long
// as filling them. Here they lie side by side in huge ones. Each tensor has whole small pages, and
// frees those by itself, whenever the arena and the others go.
class WeightArena {
 public:
  // What a tensor of that many bytes takes of an arena.
  static int64_t RoomFor(int64_t bytes);

  explicit WeightArena(int64_t room);
  ~WeightArena();
  WeightArena(const WeightArena&) = delete;
  WeightArena& operator=(const WeightArena&) = delete;

  // An uninitialized vector, from the heap if it is small or there is no room. Thread-safe.
  absl::StatusOr<Tensor> Allocate(DType dtype, int64_t size);

 private:
  // Null if there is no room.
  std::byte* Take(int64_t room);

  // The pages that no tensor has yet.
  std::atomic<std::byte*> next_ = nullptr;
  std::byte* end_ = nullptr;
};

}  // namespace planish::jit
