// The CPU that code is generated for.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "core/dtype.h"

namespace planish::jit {

// Addresses this far apart share a set of the first-level cache.
inline constexpr int64_t kCacheWayBytes = 4096;

struct Target {
  // How many elements of a loop one vector holds. Narrower types take a part of a register, so that
  // a value keeps its lanes through conversions.
  int64_t Lanes(DType widest) const {
    return vector_bytes / std::max<int64_t>(4, ElementSize(widest));
  }

  // In LLVM's words.
  std::string triple;
  std::string cpu;
  std::string features;

  // All that scheduling knows.
  int64_t vector_bytes = 16;
  int64_t vector_registers = 16;
  int64_t l1_bytes = int64_t{32} << 10;
  int64_t l2_bytes = int64_t{512} << 10;
  // Between one core and what lies beyond its second-level cache.
  double l3_bytes_per_cycle = 8;
};

}  // namespace planish::jit
