// Weights that are stored in one type and used in another.
#pragma once

#include <optional>

#include "passes/rewrite/rewriter.h"

namespace planish {

// Enough for a cast, a zero point, a scale and another cast.
inline constexpr int kMaxDecodingSteps = 4;
// Folding should be kept from expanding so many elements.
inline constexpr int64_t kMinLargeConstant = 1 << 16;

inline bool IsLargeConstant(const Value* value) {
  return value->constant() != nullptr && value->constant()->size() >= kMinLargeConstant;
}

// The input of a node that treats each of its elements alike. Otherwise null.
const Value* MappedBy(const Node& node);

// The constant of bytes that `value` is, or that a few such nodes make it of. Otherwise null.
const Value* BytesBehind(const Value* value);

// What those nodes make of each of the 256 bytes.
std::optional<Tensor> Tabulate(const Value* value, const Value* bytes, Rewrite& rewrite);

}  // namespace planish
