// The integers and sections of MLIR's bytecode.
#pragma once

#include <bit>
#include <cstring>
#include <utility>

#include "absl/strings/string_view.h"

namespace planish::mlir {

// After damage it gives zeros and empty strings, and so do all cursors that share the flag.
class Cursor {
 public:
  Cursor(absl::string_view bytes, bool& is_damaged) : rest_(bytes), is_damaged_(&is_damaged) {}

  bool at_end() const { return rest_.empty() || *is_damaged_; }
  bool Require(bool condition) {
    *is_damaged_ |= !condition;
    return !*is_damaged_;
  }

  absl::string_view Bytes(uint64_t count) {
    if (!Require(count <= rest_.size())) return "";
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }
  absl::string_view Rest() { return Bytes(rest_.size()); }
  absl::string_view Blob() { return Bytes(Number()); }
  absl::string_view Terminated() { return Bytes(std::min(rest_.find('\0'), rest_.size()) + 1); }
  uint8_t Byte() { return static_cast<uint8_t>(LittleEndian(1)); }

  // The trailing zeros of its first byte tell how many more there are.
  uint64_t Number() {
    const uint8_t first = Byte();
    const int more = std::countr_zero(first);
    return more == 8 ? LittleEndian(8) : (LittleEndian(more) << 8 | first) >> (more + 1);
  }
  int64_t Signed() {
    const uint64_t zigzag = Number();
    return static_cast<int64_t>(zigzag >> 1 ^ -(zigzag & 1));
  }
  std::pair<uint64_t, bool> Flagged() {
    const uint64_t both = Number();
    return {both >> 1, (both & 1) != 0};
  }
  // Of items that take at least a byte each.
  uint64_t Bounded(uint64_t count) { return Require(count <= rest_.size()) ? count : 0; }
  uint64_t Count() { return Bounded(Number()); }

  // Its id, and its contents.
  std::pair<int, Cursor> Section() {
    constexpr uint8_t kIsAligned = 0x80;
    constexpr char kPadding = '\xcb';
    const uint8_t id = Byte();
    const uint64_t size = Number();
    if ((id & kIsAligned) != 0) {
      Number();
      Bytes(std::min(rest_.find_first_not_of(kPadding), rest_.size()));
    }
    return {id & ~kIsAligned, Over(Bytes(size))};
  }
  Cursor Over(absl::string_view bytes) const { return {bytes, *is_damaged_}; }

 private:
  uint64_t LittleEndian(int count) {
    uint64_t value = 0;
    const absl::string_view bytes = Bytes(count);
    std::memcpy(&value, bytes.data(), bytes.size());
    return value;
  }

  absl::string_view rest_;
  bool* is_damaged_;
};

}  // namespace planish::mlir
