// Which dimensions of a graph's arguments are free, and which go together.
#pragma once

#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "core/free_type.h"

namespace planish {

// The narrowest pattern of the examples. A dimension that never changed stays constant, and those
// that kept their difference share a symbol. Nothing if ranks or dtypes differ, or too much is
// free.
std::optional<ShapePattern> Generalize(absl::Span<const std::vector<TensorType>> examples);

// The symbols' values, none below 1, for which the pattern gives these types.
std::optional<Dims> Match(const ShapePattern& pattern, absl::Span<const TensorType> types);

}  // namespace planish
