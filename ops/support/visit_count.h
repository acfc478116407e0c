// Compiles a loop once for each of its common lengths.
#pragma once

#include <cstdint>
#include <type_traits>

namespace planish {

// Calls `visit` with `count` as a constant if it is a common small one, so that loops unroll.
template <int64_t... kCommon, typename Visitor>
void VisitCount(int64_t count, Visitor visit) {
  if (!((count == kCommon && (visit(std::integral_constant<int64_t, kCommon>{}), true)) || ...)) {
    visit(count);
  }
}

}  // namespace planish
