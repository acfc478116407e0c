// Files by key, within a size, for any number of processes at once and without locks: a file gets
// its name only when it is whole, and one that is deleted stays readable to whoever has it open.
#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace planish {

// Code will be run, so it is read only where no other user could have written it.
enum class EntryKind { kGraph, kCode };

struct CacheFolder {
  static constexpr int64_t kDefaultMaxBytes = int64_t{1} << 30;
  // A file counts as a whole number of these, as it does on the disk.
  static constexpr int64_t kBlockBytes = 4096;

  // A key is 64 hexadecimal digits.
  std::string PathOf(const std::string& key, EntryKind kind) const;
  // NOT_FOUND if there is no such entry. Counts as a use.
  absl::StatusOr<std::string> Read(const std::string& key, EntryKind kind) const;
  // Creates the folder if need be, and afterwards deletes the least recently used entries until the
  // rest fit. Files of other names are neither counted nor touched.
  absl::Status Write(const std::string& key, EntryKind kind, absl::string_view contents) const;

  std::string path;
  int64_t max_bytes = kDefaultMaxBytes;
};

}  // namespace planish
