// Sizes that are known only at run time, but can be told equal: 3136 * batch, 12 * batch * length.
#pragma once

#include <cstdint>
#include <optional>

#include "absl/container/inlined_vector.h"
#include "core/shape.h"

namespace planish {

// A constant, or a positive constant times some symbols. A symbol stands for a dimension of some
// tensor, so it may be 0 but is never negative.
struct SymbolicSize {
  bool is_constant() const { return symbols.empty(); }
  bool Is(int64_t constant) const { return is_constant() && factor == constant; }
  bool operator==(const SymbolicSize&) const = default;

  int64_t factor = 1;
  // The symbols that multiply the factor, in ascending order.
  absl::InlinedVector<int, 2> symbols;
};

using SymbolicDims = absl::InlinedVector<SymbolicSize, 4>;
// Sizes, some of which may be wholly unknown.
using PartialSizes = absl::InlinedVector<std::optional<SymbolicSize>, 4>;

// Nothing if the product has no such form, or is too large.
std::optional<SymbolicSize> ProductOf(absl::Span<const SymbolicSize> sizes);

// Nothing unless every size is known.
std::optional<SymbolicDims> Complete(const PartialSizes& sizes);

// The constants among the dimensions.
Shape KnownShape(const SymbolicDims& dims);

// What Reshape makes of these dimensions, if that is known and it succeeds whatever the symbols
// are.
std::optional<SymbolicDims> Reshaped(const SymbolicDims& input, SymbolicDims target);

// A constant target, with at most one -1, that reshapes any tensor of as many elements to `dims`.
std::optional<Dims> ConstantTarget(const SymbolicDims& dims);

}  // namespace planish
