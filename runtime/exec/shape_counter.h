// Tells which sets of shapes keep coming up.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/hash/hash.h"
#include "core/tensor.h"

namespace planish {

// It forgets, so that among many shapes not all come to look frequent in the end.
class ShapeCounter {
 public:
  // For each call, whether its types are counted or not.
  void Tick() {
    if (++calls_ % kCallsRemembered == 0) counts_.clear();
  }
  // How often the types have been counted lately, this time included.
  int Count(const std::vector<TensorType>& types) { return ++counts_[absl::HashOf(types)]; }

 private:
  static constexpr int64_t kCallsRemembered = 4096;

  int64_t calls_ = 0;
  absl::flat_hash_map<size_t, int> counts_;
};

}  // namespace planish
