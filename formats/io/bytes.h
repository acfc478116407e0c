// Numbers and strings to and from bytes, for what only the release that wrote it reads.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "formats/io/wire.h"

namespace planish {

// Each item says where it ends, so different sequences of the same kinds give different bytes.
class ByteWriter {
 public:
  // Zigzag, so that -1 takes one byte.
  void Int(int64_t value) {
    AppendVarint(static_cast<uint64_t>(value) << 1 ^ static_cast<uint64_t>(value >> 63), bytes_);
  }
  void String(absl::string_view text) {
    Int(std::ssize(text));
    bytes_.append(text.data(), text.size());
  }
  template <typename List>
  void Ints(const List& list) {
    Int(std::ssize(list));
    for (const int64_t value : list) Int(value);
  }
  void Strings(const std::vector<std::string>& list) {
    Int(std::ssize(list));
    for (const std::string& text : list) String(text);
  }

  const std::string& bytes() const& { return bytes_; }
  std::string bytes() && { return std::move(bytes_); }

 private:
  std::string bytes_;
};

// After a failure it gives zeros and empty strings, so a caller need only check `ok` at the end.
class ByteReader {
 public:
  explicit ByteReader(absl::string_view bytes) : rest_(bytes) {}

  int64_t Int() {
    const std::optional<uint64_t> value = ConsumeVarint(rest_);
    Require(value.has_value());
    return value ? static_cast<int64_t>(*value >> 1 ^ -(*value & 1)) : 0;
  }
  // A number of items that take at least a byte each.
  int64_t Count() {
    const int64_t count = Int();
    return Require(count >= 0 && count <= std::ssize(rest_)) ? count : 0;
  }
  absl::string_view String() {
    const int64_t size = Count();
    const absl::string_view text = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return text;
  }
  template <typename T>
  std::vector<T> Ints() {
    std::vector<T> list(Count());
    for (T& value : list) value = static_cast<T>(Int());
    return list;
  }
  std::vector<std::string> Strings() {
    std::vector<std::string> list;
    for (int64_t left = Count(); left > 0; --left) list.emplace_back(String());
    return list;
  }

  // Fails unless `condition` holds. Returns `ok`.
  bool Require(bool condition) {
    if (!condition) {
      ok_ = false;
      rest_ = {};
    }
    return ok_;
  }
  bool ok() const { return ok_; }
  int64_t remaining() const { return std::ssize(rest_); }

 private:
  absl::string_view rest_;
  bool ok_ = true;
};

}  // namespace planish
