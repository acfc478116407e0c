// A file of a cache that holds machine code. docs/cache.md has the layout.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace planish {

// tests/formats/data/ has a sample of each version.
inline constexpr int kCodeEntryVersion = 1;

struct CodeEntry {
  std::vector<std::string> objects;
  double compile_ms = 0;
};

std::string SerializeCodeEntry(const CodeEntry& entry, const std::string& key);

// Fails unless the bytes are whole, of this version, and written for this key.
absl::StatusOr<CodeEntry> ParseCodeEntry(absl::string_view bytes, const std::string& key);

}  // namespace planish
