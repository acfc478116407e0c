// Elements as integers that order as they do, so that one sort or search serves every type.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "core/tensor.h"

namespace planish::array {

// Writes the keys of the elements from `first` on. NaN has the highest, and both zeros have one.
template <typename Key>
using KeyWriter = void (*)(const Tensor& input, int64_t first, absl::Span<Key> keys);

// Null unless the dtype is of real numbers or bools. `Key` is int32_t or int64_t, and no smaller.
template <typename Key>
KeyWriter<Key> KeyWriterFor(DType dtype);

// Writes the positions of the keys in rising order. Ties keep theirs.
template <typename Key>
void SortPositions(absl::Span<const Key> keys, absl::Span<int64_t> positions);

// For real numbers, bools and strings. A string's key means nothing outside its tensor.
absl::StatusOr<std::vector<int64_t>> OrderKeys(const Tensor& tensor);

// Keys that are equal exactly where the elements are, so each NaN has one of its own.
absl::StatusOr<std::vector<int64_t>> EqualityKeys(const Tensor& tensor);

// The positions of the rows of `keys`, each `width` long, in lexicographic order. Ties keep theirs.
std::vector<int64_t> SortedRows(DimSpan keys, int64_t rows, int64_t width);

}  // namespace planish::array
