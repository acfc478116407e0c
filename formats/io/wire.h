// The integers and fields of protocol buffers and checkpoint files.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace planish {

static_assert(std::endian::native == std::endian::little);

inline std::optional<uint64_t> ConsumeVarint(absl::string_view& bytes) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
  return std::nullopt;
}

inline void AppendVarint(uint64_t value, std::string& bytes) {
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  bytes += static_cast<char>(value);
}

enum class WireType { kVarint = 0, kFixed64 = 1, kBytes = 2, kFixed32 = 5 };

// Calls `visit(number, type, payload)` on each field of a message, until that returns false.
// Returns whether the message was whole, and every call true.
template <typename Visit>
bool ForEachField(absl::string_view message, Visit visit) {
  while (!message.empty()) {
    const uint64_t tag = ConsumeVarint(message).value_or(0);
    const auto type = static_cast<WireType>(tag & 7);
    std::optional<uint64_t> size;
    if (absl::string_view rest = message; type == WireType::kVarint && ConsumeVarint(rest))
      size = message.size() - rest.size();
    if (type == WireType::kBytes) size = ConsumeVarint(message);
    if (type == WireType::kFixed32) size = 4;
    if (type == WireType::kFixed64) size = 8;
    if (tag >> 3 == 0 || !size || *size > message.size()) return false;
    if (!visit(tag >> 3, type, absl::string_view(message.data(), *size))) return false;
    message.remove_prefix(*size);
  }
  return true;
}

inline std::string Fixed32(uint32_t value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// There must be four bytes.
inline uint32_t ParseFixed32(absl::string_view bytes) {
  uint32_t value = 0;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

}  // namespace planish
