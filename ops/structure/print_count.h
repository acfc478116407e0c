// How often a Print has run in a session.
#pragma once

#include <atomic>
#include <cstdint>

#include "core/object.h"

namespace planish {

struct PrintCount : Object {
  static constexpr absl::string_view kKind = "print count";
  absl::string_view kind() const override { return kKind; }

  std::atomic<int64_t> runs = 0;
};

}  // namespace planish
