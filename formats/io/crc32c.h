// The checksum in checkpoint files.
#pragma once

#include <isa-l/crc.h>

#include <algorithm>
#include <bit>
#include <cstdint>

#include "absl/strings/string_view.h"

namespace planish {

class Crc32c {
 public:
  Crc32c& Add(absl::string_view bytes) {
    while (!bytes.empty()) {
      const int count = static_cast<int>(std::min<size_t>(bytes.size(), 1 << 30));
      state_ = crc32_iscsi(reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data())), count,
                           state_);
      bytes.remove_prefix(count);
    }
    return *this;
  }

  // As files store it, scrambled so that data which holds its own checksum is no special case.
  uint32_t masked() const { return std::rotr(~state_, 15) + 0xa282ead8U; }

 private:
  uint32_t state_ = ~0U;
};

}  // namespace planish
