// One file of a cache: an OptimizedFunctionGraph of source JIT. docs/cache.md has the layout.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "formats/planish/snapshot.h"
#include "graph/module.h"

namespace planish {

// tests/formats/data/ has a sample of each version.
inline constexpr int kCacheEntryVersion = 1;

struct CacheEntry {
  Module module;
  // The variables, by key, whose values the module has as constants.
  std::vector<std::string> frozen_variables;
  double optimize_ms = 0;
};

// `weights` are those that a reader will have, so they are left out.
absl::StatusOr<std::string> SerializeCacheEntry(const CacheEntry& entry, const std::string& key,
                                                WeightList weights);

// Fails unless the bytes are whole, of this version, and written for this key and these weights.
absl::StatusOr<CacheEntry> ParseCacheEntry(absl::string_view bytes, const std::string& key,
                                           const OpRegistry& ops, std::vector<Tensor> weights);

}  // namespace planish
