// Between text in some encoding and Unicode code points.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

struct UConverter;

namespace planish::strings {

struct DecodedCharacter {
  int32_t code_point;
  // Where the character's first byte lies in the text.
  int64_t offset;
  // The bytes spell no character, and `code_point` means nothing.
  bool is_malformed;
};

// Reads any encoding that ICU knows. One thread uses it at a time.
class TextDecoder {
 public:
  static absl::StatusOr<TextDecoder> Open(const std::string& encoding);

  // Stops at the first error of `visit`.
  absl::Status Decode(absl::string_view text,
                      absl::FunctionRef<absl::Status(const DecodedCharacter&)> visit);

 private:
  explicit TextDecoder(UConverter* converter);

  std::unique_ptr<UConverter, void (*)(UConverter*)> converter_;
};

using TextEncoder = void (*)(int32_t code_point, std::string& text);

// For "UTF-8", "UTF-16-BE" or "UTF-32-BE". The encoder appends a code point in [0, 0x10ffff].
absl::StatusOr<TextEncoder> FindTextEncoder(absl::string_view encoding);

}  // namespace planish::strings
