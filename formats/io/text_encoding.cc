#include "formats/io/text_encoding.h"

#include <cstdint>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

namespace planish {
namespace {

bool IsHighSurrogate(char32_t unit) { return unit >= 0xD800 && unit < 0xDC00; }
bool IsLowSurrogate(char32_t unit) { return unit >= 0xDC00 && unit < 0xE000; }

char32_t Utf16Unit(absl::string_view bytes, size_t index, bool is_big_endian) {
  const uint8_t first = bytes[2 * index];
  const uint8_t second = bytes[2 * index + 1];
  return is_big_endian ? first << 8 | second : second << 8 | first;
}

// UTF-16 without a byte-order mark gives itself away by starting with ASCII.
bool StartsAsUtf16(absl::string_view bytes, bool is_big_endian) {
  constexpr size_t kUnitsToSee = 4;
  if (bytes.size() < 2 * kUnitsToSee) return false;
  for (size_t i = 0; i < kUnitsToSee; ++i) {
    const char32_t unit = Utf16Unit(bytes, i, is_big_endian);
    if (unit >= 0x80 || !(absl::ascii_isprint(unit) || absl::ascii_isspace(unit))) return false;
  }
  return true;
}

std::string FromUtf16(absl::string_view bytes, bool is_big_endian) {
  const size_t count = bytes.size() / 2;
  std::string text;
  text.reserve(count);
  for (size_t i = 0; i < count; ++i) {
    char32_t code_point = Utf16Unit(bytes, i, is_big_endian);
    const char32_t next = i + 1 < count ? Utf16Unit(bytes, i + 1, is_big_endian) : 0;
    if (IsHighSurrogate(code_point) && IsLowSurrogate(next)) {
      code_point = 0x10000 + ((code_point & 0x3FF) << 10 | (next & 0x3FF));
      ++i;
    }
    AppendUtf8(code_point, text);
  }
  return text;
}

}  // namespace

void AppendUtf8(char32_t code_point, std::string& text) {
  if (code_point > 0x10FFFF || IsHighSurrogate(code_point) || IsLowSurrogate(code_point)) {
    code_point = 0xFFFD;
  }
  constexpr uint8_t kLeadBits[] = {0x00, 0xC0, 0xE0, 0xF0};
  int trailing = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
  text += static_cast<char>(kLeadBits[trailing] | code_point >> 6 * trailing);
  while (trailing-- > 0) text += static_cast<char>(0x80 | (code_point >> 6 * trailing & 0x3F));
}

std::string NormalizeEncoding(std::string bytes) {
  for (const bool is_big_endian : {false, true}) {
    if (bytes.size() >= 2 && Utf16Unit(bytes, 0, is_big_endian) == 0xFEFF) {
      return FromUtf16(absl::string_view(bytes).substr(2), is_big_endian);
    }
    if (StartsAsUtf16(bytes, is_big_endian)) return FromUtf16(bytes, is_big_endian);
  }
  if (absl::StartsWith(bytes, "\xEF\xBB\xBF")) bytes.erase(0, 3);
  return bytes;
}

}  // namespace planish
