#include "formats/io/text_encoding.h"

#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <algorithm>

#include "core/status.h"

namespace planish {

absl::StatusOr<std::string> DecodeText(std::string bytes) {
  const auto size = static_cast<int32_t>(std::min<size_t>(bytes.size(), INT32_MAX));
  int32_t mark_size = 0;
  UErrorCode error = U_ZERO_ERROR;
  const char* encoding = ucnv_detectUnicodeSignature(bytes.data(), size, &mark_size, &error);
  // Strings in UTF-8 text may hold any bytes, which a conversion would replace.
  if (encoding == nullptr || absl::string_view(encoding) == "UTF-8")
    return std::move(bytes.erase(0, mark_size));
  const icu::UnicodeString text(bytes.data() + mark_size, size - mark_size, encoding);
  if (size == INT32_MAX || text.isBogus())
    return ResourceExhausted("it is too large to convert from ", encoding, "; save it as UTF-8");
  bytes.clear();
  return std::move(text.toUTF8String(bytes));
}

}  // namespace planish
