// The checksum that ends each file of a cache: the masked CRC-32C of all that comes before it.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/string_view.h"
#include "core/status.h"
#include "formats/io/crc32c.h"
#include "formats/io/wire.h"

namespace planish {

inline constexpr size_t kSealBytes = 4;

inline std::string SealOf(absl::string_view contents) {
  return Fixed32(Crc32c().Add(contents).masked());
}

// The file without its seal.
inline absl::StatusOr<absl::string_view> Unseal(absl::string_view file) {
  const absl::string_view contents = file.substr(0, file.size() - kSealBytes);
  if (file.size() >= kSealBytes && absl::EndsWith(file, SealOf(contents))) return contents;
  return DataLoss("it is truncated or damaged");
}

}  // namespace planish
