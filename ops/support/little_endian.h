// The integers in the headers of media files.
#pragma once

#include <bit>
#include <cstddef>
#include <cstring>
#include <string>

#include "absl/strings/string_view.h"

namespace planish {

static_assert(std::endian::native == std::endian::little);

// The caller must have checked that there are enough bytes.
template <typename T>
T LittleEndianAt(absl::string_view bytes, size_t offset) {
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof(T));
  return value;
}

template <typename T>
void AppendLittleEndian(std::string& bytes, T value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof(T));
}

}  // namespace planish
