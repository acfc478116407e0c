// Takes tensors apart along their first axis and puts them together, for lists and arrays alike.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/tensor.h"

namespace planish::flow {

// Fails if a container can't have that many items.
absl::Status CheckLength(int64_t length);
absl::Status CheckIndex(int64_t index, int64_t length);
// These check an item that goes into a container or comes out of it.
absl::Status CheckItemDType(DType item, DType container);
absl::Status CheckItemFits(const Shape& item, const Shape& element_shape);

// A vector that may hold -1, or the scalar -1 for an unknown rank.
absl::StatusOr<Shape> ReadElementShape(const Tensor& spelled);
// Narrows `shape` to what it and `other` both allow.
absl::Status MergeInto(Shape& shape, const Shape& other);
// The shape without its first axis, which it must have if it has a rank.
Shape RowShape(const Shape& shape);
Shape WithRows(int64_t rows, const Shape& row_shape);

// The tensor is at least a vector. The parts own their elements, and share them with one another.
absl::StatusOr<std::vector<Tensor>> Unstack(const Tensor& tensor);
// As Unstack, but fails unless there is a row for each index.
absl::StatusOr<std::vector<Tensor>> RowsFor(const Tensor& indices, const Tensor& tensor);
absl::StatusOr<std::vector<Tensor>> Split(const Tensor& tensor, const Tensor& lengths);

// What an item that was never set reads as. If `shape` is not fully known, the others must tell.
absl::StatusOr<Tensor> ZerosFor(DType dtype, Shape shape, absl::Span<const Tensor> others);

// In these, an item without a value stands for zeros. `shape` is what is known of each item's.
absl::StatusOr<Tensor> Stack(DType dtype, Shape shape, absl::Span<const Tensor> items);
// Assigns the two outputs: the tensor, and each item's number of rows. An item without a value has
// as many as `lengths` says, or else as many as all the others have.
absl::Status Concatenate(DType dtype, const Shape& shape, absl::Span<const Tensor> items,
                         DimSpan lengths, absl::Span<Tensor* const> outputs);

}  // namespace planish::flow
