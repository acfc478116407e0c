// A hash that reads a bounded share of its bytes, so that hashing weights costs next to nothing.
#pragma once

#include <cstddef>

#include "absl/hash/hash.h"
#include "absl/strings/string_view.h"

namespace planish {

inline size_t HashOfSamples(absl::string_view bytes) {
  constexpr size_t kSamples = 64;
  constexpr size_t kSampleBytes = 64;
  if (bytes.size() <= kSamples * kSampleBytes) return absl::HashOf(bytes);
  size_t hash = 0;
  for (size_t i = 0; i < kSamples; ++i) {
    const size_t start = i * (bytes.size() - kSampleBytes) / (kSamples - 1);
    hash = absl::HashOf(hash, bytes.substr(start, kSampleBytes));
  }
  return hash;
}

}  // namespace planish
