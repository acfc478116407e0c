// A hash that reads a bounded share of its bytes, so that hashing weights costs next to nothing.
#pragma once

#include <cstddef>

#include "absl/hash/hash.h"
#include "absl/strings/string_view.h"

namespace planish {

inline constexpr size_t kHashSamples = 64;
inline constexpr size_t kHashSampleBytes = 64;

// Of more bytes than the samples have. `sample_at(start)` gives kHashSampleBytes of them.
size_t HashOfSamples(size_t size, auto sample_at) {
  size_t hash = 0;
  for (size_t i = 0; i < kHashSamples; ++i) {
    const absl::string_view sample = sample_at(i * (size - kHashSampleBytes) / (kHashSamples - 1));
    hash = absl::HashOf(hash, sample);
  }
  return hash;
}

inline size_t HashOfSamples(absl::string_view bytes) {
  if (bytes.size() <= kHashSamples * kHashSampleBytes) return absl::HashOf(bytes);
  return HashOfSamples(bytes.size(),
                       [&](size_t start) { return bytes.substr(start, kHashSampleBytes); });
}

}  // namespace planish
