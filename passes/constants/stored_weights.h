// Weights that are stored in one type and used in another.
#pragma once

#include "graph/node.h"

namespace planish {

// Enough for a cast, a zero point, a scale and another cast.
inline constexpr int kMaxDecodingSteps = 4;

// Whether folding should be kept from expanding it.
inline bool IsLargeConstant(const Value* value) {
  constexpr int64_t kMinElements = 1 << 16;
  return value->constant() != nullptr && value->constant()->size() >= kMinElements;
}

}  // namespace planish
